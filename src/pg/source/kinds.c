/*
 * kinds.c
 *		The column "event_type", and the option "target" that names its values.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "core/train/worth.h"
#include "pg/common/backend.h"
#include "pg/common/json.h"
#include "pg/common/words.h"
#include "pg/source/kinds.h"

void
kinds_check_target(const Columns *columns, const Options *options)
{
	if (options->target == NULL || columns_have_kinds(columns))
		return;
	if (columns->feedback != FEEDBACK_EVENTS)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("option \"target\" does not apply to the feedback \"%s\"",
					   feedback_name(columns->feedback)),
				errdetail("Only events have kinds."),
				errhint("Leave out the option, or the column \"%s\".", columns->value_name));
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("option \"target\" needs the column \"%s\"", KIND_COLUMN),
			errhint("In the source, select the kind of each event AS %s.", KIND_COLUMN));
}

List *
kinds_names(const Kinds *kinds)
{
	List *names = NIL;

	for (uint32 kind = 0; kind < kinds->names.count; kind++)
	{
		Id name = ids_get(&kinds->names, kind);

		names = lappend(names, text_to_cstring(id_to_text(ID_TEXT, &name)));
	}
	return names;
}

static int
find_kind(const List *names, const char *wanted)
{
	ListCell *cell;

	foreach(cell, names)
		if (strcmp(lfirst(cell), wanted) == 0)
			return foreach_current_index(cell);
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("the source has no events of the target kind \"%s\"", wanted),
			hint_at_word(wanted, names));
}

void
kinds_settle(Job *job, const Options *options, Dataset *dataset)
{
	List *names = kinds_names(&dataset->kinds);
	uint32 targets = 0;
	ListCell *cell;

	if (names == NIL)
		return;
	if (options->target != NULL)
	{
		foreach(cell, json_strings(json_parse(options->target)))
			targets |= UINT32_C(1) << find_kind(names, lfirst(cell));
		kinds_aim(job, &dataset->kinds, targets, &dataset->log);
	}
	backend_check(job);
	weigh_kinds(job, dataset);
	backend_check(job);
}
