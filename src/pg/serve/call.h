/*
 * call.h
 *		What an operation is given, and how it returns rows.
 *
 * Each serving function is one Operation, whether its model is managed or a
 * value.  Arguments are found by their role, and their types have been checked
 * before the operation runs.
 */
#ifndef RECSYS_CALL_H
#define RECSYS_CALL_H

#include "fmgr.h"
#include "utils/array.h"
#include "utils/jsonb.h"
#include "utils/tuplestore.h"

#include "core/train/options.h"
#include "pg/serve/state.h"

/* The most that n and skip can be, and the most elements in an array. */
#define MAX_COUNT PG_INT32_MAX
#define MAX_ARRAY_LENGTH 10000000

#define MAX_PARAMETERS 10
#define MAX_COLUMNS 7

typedef enum Parameter
{
	NO_PARAMETER,
	PARAMETER_USER,
	PARAMETER_ITEM,
	PARAMETER_USERS,
	PARAMETER_ITEMS,
	PARAMETER_AMONG,
	PARAMETER_EXCLUDE,
	PARAMETER_VALUES,
	PARAMETER_EVENT_TYPES,
	PARAMETER_N,
	PARAMETER_SKIP,
	PARAMETER_INCLUDE_SEEN,
	PARAMETER_DIVERSITY,
	PARAMETER_OPTIONS,
	N_PARAMETERS
} Parameter;

/* Stand for types among an operation's columns. */
#define USER_ID_COLUMN ANYELEMENTOID
#define ITEM_ID_COLUMN ANYCOMPATIBLEOID

typedef struct Call Call;

typedef struct ResultRow
{
	Datum values[MAX_COLUMNS];
	bool nulls[MAX_COLUMNS];
} ResultRow;

typedef struct Operation
{
	const char *name;
	Parameter parameters[MAX_PARAMETERS];
	Oid columns[MAX_COLUMNS];

	/* An operation gives one number; or all its rows, to call_emit; */
	double (*score)(Call *call);
	void (*list)(Call *call);

	/* or a row at a time, from a stream in the context that start is called in. */
	void *(*start)(Call *call);
	bool (*next)(Call *call, void *stream, ResultRow *row);

	/* The NULLs by which the entry point for such a stream learns the id types. */
	int n_type_arguments;

	const OptionSpec *options; /* NULL if it takes none */
} Operation;

typedef struct Argument
{
	int position;	/* among the function's; 0 if the operation lacks it */
	Oid type;		/* UNKNOWNOID for a quoted literal */
	IdType id_type; /* of an id, or of the elements of an array of ids */
} Argument;

struct Call
{
	FunctionCallInfo fcinfo;
	ServeState *state;
	Argument arguments[N_PARAMETERS];
	TupleDesc columns;
	Tuplestorestate *rows;
};

/* The ids in an array argument, as a model's kind. */
typedef struct IdIterator
{
	IdType type;
	IdKind kind;
	ArrayIterator iterator; /* NULL for a NULL array */
	uint32 count;
	bool omitted;
} IdIterator;

extern const char *parameter_name(Parameter parameter);

/* Checks the types of the arguments from a position on, and notes their places. */
extern void call_bind(Call *call, const Operation *operation, int position);

/* Checks that the rows which the query expects are the operation's. */
extern void call_check_columns(const Call *call, const Operation *operation);

/* NULL for none.  The entry point has checked their keys. */
extern Jsonb *call_options(const Call *call);

/* Is the argument the same at every call in the statement? */
extern bool call_is_constant(const Call *call, Parameter parameter);

/* Returns id, or NULL where the argument is NULL or too long for any model. */
extern const Id *call_id(const Call *call, Parameter parameter, Id *id);

/* id_iterator_next is called count times, and returns as call_id does. */
extern IdIterator call_ids(const Call *call, Parameter parameter);
extern const Id *id_iterator_next(IdIterator *ids, Id *id);

/* An argument that is NULL, or that the operation lacks, is NULL, 0 or false; but n is needed. */
extern ArrayType *call_array(const Call *call, Parameter parameter);
extern uint32 call_count(const Call *call, Parameter parameter);
extern bool call_include_seen(const Call *call);
extern double call_diversity(const Call *call);

/* An id, or an item by its number in the statement, as a column's value. */
extern Datum call_user_datum(const Call *call, const Ids *users, uint32 user);
extern Datum call_item_datum(const Call *call, uint32 item);

extern void call_emit(const Call *call, ResultRow *row);

#endif
