/*
 * inputs.h
 *		Stores what a model needs to read kinds of event and users' attributes.
 */
#ifndef RECSYS_MODEL_INPUTS_H
#define RECSYS_MODEL_INPUTS_H

#include "core/model/archive.h"

typedef struct Model Model;

/* Makes their derived fields, unless that has been done. */
extern void inputs_prepare(Job *job, Model *model);

extern void archive_kinds(Archive *archive, Model *model);
extern void archive_attributes(Archive *archive, Model *model);

#endif
