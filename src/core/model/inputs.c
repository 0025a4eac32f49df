/*
 * inputs.c
 *		Stores what a model needs to read kinds of event and users' attributes.
 */
#include "core/model/inputs.h"

void
archive_kinds(Archive *archive, Model *model)
{
}

void
archive_attributes(Archive *archive, Model *model)
{
}

void
inputs_prepare(Job *job, Model *model)
{
}
