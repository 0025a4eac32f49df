/*
 * advice.h
 *		Tells the owner of a model when reading one user's rows is slow.
 */
#ifndef RECSYS_ADVICE_H
#define RECSYS_ADVICE_H

/* Each gives a NOTICE with the CREATE INDEX that is missing.  There may be no view of users. */
extern void advise_on_history(Oid view);
extern void advise_on_users(Oid view);

#endif
