/*
 * state.c
 *		One statement's use of one model.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "core/train/train.h"
#include "pg/common/backend.h"
#include "pg/serve/state.h"

/* Enough for a query that calls several functions of one model. */
#define MAX_IDLE_STATES 4

/* A new state is put among the idle ones once it is whole. */
static void
add_idle_state(CachedModel *cached)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "recsys serve state", ALLOCSET_SMALL_SIZES);
	ServeState *state = MemoryContextAllocZero(context, sizeof(ServeState));

	state->context = context;
	state->statement = AllocSetContextCreate(context, "recsys statement", ALLOCSET_DEFAULT_SIZES);
	state->cached = cached;
	state->model = &cached->model;
	state->scorer = scorer_for(backend_exempt_job(context), state->model);

	MemoryContextSetParent(context, cached->context);
	dlist_push_head(&cached->idle, &state->link);
	cached->n_idle++;
}

static ServeState *
serve_begin(CachedModel *cached, Oid table, bool has_catalogue)
{
	ServeState *state;
	Job *job;

	if (cached->n_idle == 0)
		add_idle_state(cached);
	state = dlist_head_element(ServeState, link, &cached->idle);
	job = backend_job(state->statement);

	/* Nothing can fail from here on, so the pin cannot be lost. */
	dlist_delete(&state->link);
	cached->n_idle--;
	cache_pin(cached);
	state->table = table;
	state->has_catalogue = has_catalogue;
	state->history_begun = state->availability_begun = state->attributes_begun = false;
	state->scorer.newcomers = NULL;
	state->numbering = (Numbering){job, &cached->model.items, .context = state->statement};
	state->operation_cache = NULL;
	return state;
}

ServeState *
serve_begin_table(Oid table)
{
	StoredVersion version = store_current(table);

	return serve_begin(cache_find_version(table, &version), table, version.has_catalogue);
}

ServeState *
serve_begin_value(struct varlena *value)
{
	return serve_begin(cache_find_value(value), InvalidOid, false);
}

void
serve_end(ServeState *state)
{
	CachedModel *cached = state->cached;

	/* An error may have left the scratch space dirty, or memory with the scorer's job. */
	if (state->in_call || cached->n_idle == MAX_IDLE_STATES)
		MemoryContextDelete(state->context);
	else
	{
		MemoryContextReset(state->statement);
		dlist_push_head(&cached->idle, &state->link);
		cached->n_idle++;
	}
	cache_unpin(cached);
}

static History *
history_view(ServeState *state)
{
	if (!state->history_begun)
		state->history = history_begin(state->history, state->context, state->table, state->model,
									   &state->numbering);
	state->history_begun = true;
	return state->history;
}

/* Training makes the same checks, but policies can be enabled afterwards. */
void
serve_check_policies(ServeState *state)
{
	bool asked = state->cached->asked_to_store_history;
	const char *model;
	Oid secured;

	if (!OidIsValid(state->table) ||
		(state->has_catalogue && (asked || !algorithms[state->model->algorithm].needs_history)))
		return;

	/* History that was stored on request is also for those who may read none of it. */
	secured = history_secured_table(history_view(state), asked);
	if (!OidIsValid(secured))
		return;

	model = store_model_name(state->table);
	if (!state->has_catalogue)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("table \"%s\" has row-level security, but model \"%s\" has no items",
					   get_rel_name(secured), model),
				errdetail("Without a catalogue, any caller could be shown any item."),
				errhint("Its owner can run: SELECT recsys.attach(%s, items => ...)",
						quote_literal_cstr(model)));
	ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("table \"%s\" has row-level security, but model \"%s\" stores its rows",
				   get_rel_name(secured), model),
			errhint("Its owner can replace it with another algorithm, or accept that with the "
					"option {\"history\": \"stored\"}."));
}

History *
serve_history(ServeState *state)
{
	if (!OidIsValid(state->table) || state->cached->stores_history)
		return NULL;
	return history_view(state);
}

Availability *
serve_availability(ServeState *state)
{
	if (!state->has_catalogue)
		return NULL;
	if (!state->availability_begun)
		state->availability = availability_begin(state->availability, state->context, state->table,
												 state->model, &state->numbering);
	state->availability_begun = true;
	return state->availability;
}

ItemFilter *
serve_visible_items(ServeState *state)
{
	Availability *availability = serve_availability(state);

	if (availability == NULL ||
		!OidIsValid(lookup_secured_table(availability->shown.lookup, false)))
		return NULL;
	return &availability->shown.filter;
}

uint32
serve_item_number(ServeState *state, const Id *id)
{
	if (id == NULL)
		return NO_INDEX;
	return state->has_catalogue ? numbering_add(&state->numbering, id, false) :
								  ids_find(&state->model->items, id);
}

uint32
serve_named_item(ServeState *state, const Id *id)
{
	uint32 item = serve_item_number(state, id);
	ItemFilter *visible = model_has_item(state->model, item) ? serve_visible_items(state) : NULL;

	return visible == NULL || filter_test(visible, item) ? item : NO_INDEX;
}

const Newcomers *
serve_newcomers(ServeState *state)
{
	Availability *availability =
		state->numbering.n_newcomers > 0 ? serve_availability(state) : NULL;

	if (availability == NULL)
		return NULL;
	availability_describe(availability, &state->scorer);
	return state->scorer.newcomers = &availability->newcomers;
}
