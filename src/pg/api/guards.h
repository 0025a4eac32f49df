/*
 * guards.h
 *		Whether a new version is fit to take the place of the served one.
 */
#ifndef RECSYS_GUARDS_H
#define RECSYS_GUARDS_H

#include "pg/api/run.h"

/* Raises an error if the run's model is clearly worse than the version with these facts. */
extern void guards_check(const Run *run, const Jsonb *facts);

extern int64 items_with_users(const Model *model);

#endif
