/*
 * advice.h
 *		Tells the owner of a model when reading one user's history is slow.
 */
#ifndef RECSYS_ADVICE_H
#define RECSYS_ADVICE_H

/* Gives a NOTICE with the index to create, unless the view needs none. */
extern void advise_on_history(Oid history_view);

#endif
