/*
 * kinds.h
 *		The column "event_type", and the option "target" that names its values.
 */
#ifndef RECSYS_SOURCE_KINDS_H
#define RECSYS_SOURCE_KINDS_H

#include "core/data/dataset.h"
#include "core/train/options.h"
#include "pg/source/columns.h"

/* Refuses a target for a source whose events have no kinds. */
extern void kinds_check_target(const Columns *columns, const Options *options);

/* Aims a dataset that was read for training at the target, and weighs its kinds, if it has any. */
extern void kinds_settle(Job *job, const Options *options, Dataset *dataset);

/* As C strings in the server's encoding. */
extern List *kinds_names(const Kinds *kinds);

#endif
