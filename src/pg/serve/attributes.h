/*
 * attributes.h
 *		Users' attributes at the time of a call.
 */
#ifndef RECSYS_SERVE_ATTRIBUTES_H
#define RECSYS_SERVE_ATTRIBUTES_H

#include "pg/serve/state.h"

/* Some users, and their attributes.  The matrix is zeroed if the model reads none. */
typedef struct UserAttributes
{
	Ids users; /* prepared */
	Matrix rows;
} UserAttributes;

/* The history and the attributes of a user, who may be NULL.  They last as in history_of_user. */
extern UserHistory serve_user(ServeState *state, const Id *user);

/* At least the given users, or for NULL all, for as long as both job and statement last. */
extern UserAttributes attributes_of_users(ServeState *state, Job *job, const Ids *users);

/* The row of a user, or NO_INDEX. */
static inline uint32
attributes_find_user(const UserAttributes *attributes, const Id *user)
{
	return attributes->rows.starts != NULL ? ids_find(&attributes->users, user) : NO_INDEX;
}

#endif
