/*
 * guards.h
 *		What a new version owes to the served one: whether it may keep that
 *		one's settings, and whether it is fit to take its place.
 */
#ifndef RECSYS_GUARDS_H
#define RECSYS_GUARDS_H

#include "pg/api/run.h"

/*
 * For a run that has read its source, and would repeat the settings of the
 * version with these facts.  If they no longer suit the data, it goes back to
 * the options that the user gave, so that training chooses the others again.
 */
extern void guards_review_settings(Run *run, const Jsonb *facts);

/*
 * Reports data that has collapsed since the version with these facts.  The level
 * is ERROR for a run with that version's algorithm and inputs, which is also
 * refused if its model is clearly worse; and otherwise WARNING.
 */
extern void guards_check(const Run *run, const Jsonb *facts, int level);

extern int64 items_with_users(const Model *model);

/* The catalogue's items that have users, which are those that a list can be sure of. */
extern int64 items_listed(const Run *run);

/* The values and amounts that the users have, in all. */
extern int64 attributes_known(const Run *run);

#endif
