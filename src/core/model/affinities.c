/*
 * affinities.c
 *		Stores the affinities.
 */
#include "core/model/model.h"

void
archive_affinities(Archive *archive, Model *model)
{
}
