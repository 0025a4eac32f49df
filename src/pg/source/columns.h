/*
 * columns.h
 *		Finds the ids, the feedback, the time and the kind among a source's columns.
 *
 * The views recsys_source and recsys_history hold only the columns in use, so
 * their columns alone say what the feedback is.
 */
#ifndef RECSYS_COLUMNS_H
#define RECSYS_COLUMNS_H

#include "core/model/model.h"
#include "pg/source/feedback.h"
#include "pg/source/source.h"

/* For columns_find: the name of the feedback column decides. */
#define FEEDBACK_BY_NAME FEEDBACK_KINDS

#define KIND_COLUMN "event_type"

/* The rows of columns_select are user_id, item_id [, value] [, occurred_at] [, event_type]. */
typedef struct Columns
{
	Feedback feedback;
	IdType user;
	IdType item;
	const char *value_name; /* "rating", "liked", "weight" or NULL */
	Oid value_type;			/* a base type, or InvalidOid without the column */
	Oid time_type;			/* likewise */
	IdType kind;			/* of a label; its type likewise */

	/* If not NULL, rows are read as a model with these kinds reads them. */
	const Kinds *known_kinds;
} Columns;

static inline bool
columns_have_kinds(const Columns *columns)
{
	return OidIsValid(columns->kind.type);
}

/* Raises every error about the input's shape, and names unused columns in a NOTICE. */
extern Columns columns_find(const Source *source, Feedback feedback);

/* The feedback to ask columns_find for, given the option of that name. */
extern Feedback feedback_of_option(double option);

/* "events", "rating" or "liked", as the option spells them. */
extern const char *feedback_name(Feedback feedback);

/* Fails unless the source's ids are of these kinds, which are a model's. */
extern void columns_require_kinds(const Source *source, const Columns *columns, IdKind user_kind,
								  IdKind item_kind);

/*
 * Checks the ids against a model, and has rows read for it.  If it has no kinds of event, the
 * source's are ignored.  If only the source has none, its events are of the best target kind.
 */
extern void columns_suit_model(const Source *source, Columns *columns, const Model *model);

/* Fails unless a source or history has the column that a model with kinds of event needs. */
extern void columns_require_event_type(const Source *source);

/* The type of a column that must be there, and hold ids. */
extern IdType columns_find_id(const Source *source, const char *name);

/* Is it "id", or does it end in "_id"? */
extern bool is_key_name(const char *name);

/*
 * For an input with a row for each of the source's users or items: the type of its id, which
 * may be another kind of string than the source's; and a query for some of its columns, of
 * which the first is that id, cast to the source's kind.
 */
extern IdType columns_find_key(const Source *input, const char *name, IdKind kind);
extern char *columns_select_keyed(const Source *input, IdType key_type, const List *names);

/* The names in use, in order, as C strings; and a query for them. */
extern List *columns_names(const Columns *columns);
extern char *columns_select(const Source *source, const Columns *columns);

#endif
