/*
 * roster.h
 *		The catalogue's newcomers and their descriptions, kept between statements.
 */
#ifndef RECSYS_ROSTER_H
#define RECSYS_ROSTER_H

#include "core/list/list.h"
#include "pg/serve/availability.h"
#include "pg/serve/descriptions.h"

/* The most that compete without being named.  They are those with the greatest ids. */
#define MAX_COMPETING 10000

typedef struct Roster Roster;

/* It lasts as long as the current context and the numbers, and stays sound after an error. */
extern Roster *roster_create(const Model *model, Numbering *numbering, Descriptions *descriptions);

/* As monitor_begin.  The descriptions are pinned for the statement. */
extern Changes roster_begin(Roster *roster, Oid view);

/* As monitor_follow. */
extern void roster_follow(Roster *roster);

/* Gives a request the newcomers that the catalogue has, for the rest of the statement. */
extern void roster_compete(Roster *roster, Availability *availability, Scorer *scorer,
						   Request *request);

/* Describes the newcomers that have been named, as the caller sees them now. */
extern const Newcomers *roster_describe(Roster *roster, Availability *availability, Scorer *scorer);

/* Are so many of its items gone that it is better made anew? */
extern bool roster_is_worn(const Roster *roster);

#endif
