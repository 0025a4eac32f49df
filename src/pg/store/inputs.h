/*
 * inputs.h
 *		The texts that say what a model reads, as given and as recorded.
 */
#ifndef RECSYS_INPUTS_H
#define RECSYS_INPUTS_H

#include "pg/source/source.h"
#include "pg/store/managed.h"

typedef struct Input
{
	const char *text;  /* a name or a query; NULL if there is none */
	const char *path;  /* the search_path that the text is read under */
	const char *query; /* for the columns in use */
	Oid view;		   /* InvalidOid if there is none */
} Input;

typedef struct Inputs
{
	Input source;
	Input history;
	Input items;
	Input users;
} Inputs;

/* The texts in the facts of a model or of a version. */
extern Inputs inputs_recorded(const Jsonb *facts);

/*
 * Texts for what the model reads now: the recorded ones, except where a rename
 * has outdated them.  The facts are NULL for a model that has none.
 */
extern Inputs inputs_present(const Managed *model, const Jsonb *facts);

/* An argument that is NULL keeps the input, and an empty one removes it. */
extern void input_change(const Managed *model, Input *input, const text *argument);

/* name is that of the argument. */
extern Source *input_parse(const char *name, const Input *input);

extern Jsonb *inputs_to_json(const Inputs *inputs);

/* A view follows a table that is renamed.  Fails if another table has taken the name since. */
extern void inputs_refuse_swapped(const Managed *model, const Jsonb *facts);

/*
 * A version records inputs only while they are not the model's, so that attach
 * carries it along.  These are for before and after the model's inputs change.
 */
extern void inputs_copy_to_versions(const Managed *model, const Inputs *old);
extern void inputs_clear_from_versions(const Managed *model, const Inputs *new);

#endif
