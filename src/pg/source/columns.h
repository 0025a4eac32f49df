/*
 * columns.h
 *		Finds the ids, the feedback and the time among a source's columns.
 *
 * The views recsys_source and recsys_history hold only the columns in use, so
 * their columns alone say what the feedback is.
 */
#ifndef RECSYS_COLUMNS_H
#define RECSYS_COLUMNS_H

#include "pg/source/feedback.h"
#include "pg/source/source.h"

/* For columns_find: the name of the feedback column decides. */
#define FEEDBACK_BY_NAME FEEDBACK_KINDS

/* The rows of columns_select are user_id, item_id [, value] [, occurred_at]. */
typedef struct Columns
{
	Feedback feedback;
	IdType user;
	IdType item;
	const char *value_name; /* "rating", "liked", "weight" or NULL */
	Oid value_type;			/* a base type, or InvalidOid without the column */
	Oid time_type;			/* likewise */
} Columns;

/* Raises every error about the input's shape, and names unused columns in a NOTICE. */
extern Columns columns_find(const Source *source, Feedback feedback);

/* The feedback to ask columns_find for, given the option of that name. */
extern Feedback feedback_of_option(double option);

/* "events", "rating" or "liked", as the option spells them. */
extern const char *feedback_name(Feedback feedback);

/* Fails unless the source's ids are of these kinds, which are a model's. */
extern void columns_require_kinds(const Source *source, const Columns *columns, IdKind user_kind,
								  IdKind item_kind);

/* The names in use, in order, as C strings; and a query for them. */
extern List *columns_names(const Columns *columns);
extern char *columns_select(const Source *source, const Columns *columns);

#endif
