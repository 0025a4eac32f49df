/*
 * users.h
 *		Reads the argument "users": for a dataset, and a row at a time.
 *
 * Beside user_id, a number is a quantity unless it is named as an id.  Such an id, a string,
 * an enum or a boolean gives one whole value, and an array of strings or enums gives several.
 */
#ifndef RECSYS_SOURCE_USERS_H
#define RECSYS_SOURCE_USERS_H

#include "executor/tuptable.h"

#include "core/data/dataset.h"
#include "pg/source/ids.h"
#include "pg/source/source.h"

typedef struct UserColumn UserColumn;

/* The columns in use. */
typedef struct UserColumns
{
	List *names; /* user_id, and then one for each of the others */
	IdType user; /* of the source's kind */
	UserColumn *others;
} UserColumns;

/* Raises every error about the input's shape. */
extern UserColumns users_columns(const Source *users, IdKind kind);

/* A query for them, given the source's type of user.  Names unused columns in a NOTICE. */
extern char *users_select(const Source *users, IdType user_type);

/* These take a row of those columns.  The first returns false if it is nobody's. */
extern bool users_decode_id(const UserColumns *columns, const TupleTableSlot *slot, Id *user);
extern void users_decode(const UserColumns *columns, const TupleTableSlot *slot,
						 AttributeBuilder *builder, uint32 row);

/* Gives a dataset's users their attributes: those of a model, or for NULL those that they share. */
extern void users_load(Job *job, const Source *users, IdType user_type, const Attributes *known,
					   Dataset *dataset);

/* Such as "country = usa" or "age near 34". */
extern text *attribute_to_text(const Attributes *attributes, uint32 column);

#endif
