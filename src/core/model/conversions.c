/*
 * conversions.c
 *		Stores the conversions.
 */
#include "core/model/model.h"

void
archive_conversions(Archive *archive, Model *model)
{
}
