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

/*
 * Enough for a query that calls many functions of one model.  Only the first few
 * keep their scratch space; the rest are kept to spare a pass over the catalogue.
 */
#define MAX_IDLE_STATES 64
#define MAX_IDLE_SCRATCH 4

/* A new state is put among the idle ones once it is whole. */
static void
add_idle_state(CachedModel *cached)
{
	MemoryContext home =
		AllocSetContextCreate(CurrentMemoryContext, "recsys serve state", ALLOCSET_SMALL_SIZES);
	ServeState *state = MemoryContextAllocZero(home, sizeof(ServeState));

	state->home = home;
	state->context = AllocSetContextCreate(home, "recsys scratch", ALLOCSET_SMALL_SIZES);
	state->statement = AllocSetContextCreate(home, "recsys statement", ALLOCSET_DEFAULT_SIZES);
	state->cached = cached;
	state->model = &cached->model;
	state->descriptions = descriptions_of(cached);
	state->numbering = (Numbering){&cached->model.items, home};

	MemoryContextSetParent(home, cached->context);
	dlist_push_head(&cached->idle, &state->link);
	cached->n_idle++;
}

static ServeState *
serve_begin(CachedModel *cached, Oid table, const StoredVersion *version)
{
	ServeState *state;
	Job *job;

	if (cached->n_idle == 0)
		add_idle_state(cached);
	state = dlist_head_element(ServeState, link, &cached->idle);
	if (state->scorer.job == NULL)
		state->scorer = scorer_for(backend_exempt_job(state->context), state->model);
	job = backend_job(state->statement);

	/* Nothing can fail from here on, so the pins cannot be lost. */
	dlist_delete(&state->link);
	cached->n_idle--;
	cache_pin(cached);
	descriptions_pin(state->descriptions);
	state->table = table;
	state->has_catalogue = version->has_catalogue;
	state->has_users = version->has_users;
	state->history_begun = state->availability_begun = state->attributes_begun = false;
	state->scorer.newcomers = NULL;
	numbering_begin(&state->numbering, job, state->statement);
	state->operation_cache = NULL;
	return state;
}

ServeState *
serve_begin_table(Oid table)
{
	StoredVersion version = store_current(table);

	return serve_begin(cache_find_version(table, &version), table, &version);
}

ServeState *
serve_begin_value(struct varlena *value)
{
	return serve_begin(cache_find_value(value), InvalidOid, &(StoredVersion){0});
}

static void
discard_scratch(ServeState *state)
{
	MemoryContextReset(state->context);
	*state = (ServeState){.home = state->home,
						  .cached = state->cached,
						  .model = state->model,
						  .descriptions = state->descriptions,
						  .numbering = state->numbering,
						  .roster = state->roster,
						  .context = state->context,
						  .statement = state->statement};
}

static int
count_idle_scratch(CachedModel *cached)
{
	dlist_iter iterator;
	int count = 0;

	dlist_foreach(iterator, &cached->idle)
		count += dlist_container(ServeState, link, iterator.cur)->scorer.job != NULL;
	return count;
}

/* An error may have left the scratch space dirty, or memory with the scorer's job. */
static void
make_idle(ServeState *state)
{
	CachedModel *cached = state->cached;
	bool is_spare = count_idle_scratch(cached) >= MAX_IDLE_SCRATCH;

	MemoryContextReset(state->statement);
	if (state->in_call || is_spare)
		discard_scratch(state);
	if (is_spare)
		dlist_push_tail(&cached->idle, &state->link);
	else
		dlist_push_head(&cached->idle, &state->link);
	cached->n_idle++;
}

void
serve_end(ServeState *state)
{
	CachedModel *cached = state->cached;

	descriptions_unpin(state->descriptions);
	if (cached->n_idle == MAX_IDLE_STATES || numbering_is_worn(&state->numbering) ||
		(state->roster != NULL && roster_is_worn(state->roster)))
		MemoryContextDelete(state->home);
	else
		make_idle(state);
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

static void
begin_availability(ServeState *state)
{
	Oid view = store_view(state->table, ITEMS_VIEW);

	if (state->roster == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(state->home);

		state->roster = roster_create(state->model, &state->numbering, state->descriptions);
		MemoryContextSwitchTo(caller);
	}
	state->availability =
		availability_begin(state->availability, state->context, view, state->model,
						   &state->numbering, roster_begin(state->roster, view));
	state->availability_begun = true;
}

Availability *
serve_availability(ServeState *state)
{
	if (!state->has_catalogue)
		return NULL;
	if (!state->availability_begun)
		begin_availability(state);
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

/* A model without content has nothing to score a newcomer by. */
static bool
can_describe(const ServeState *state)
{
	return state->has_catalogue && content_present(&state->model->content);
}

void
serve_competitors(ServeState *state, Request *request)
{
	Availability *availability = serve_availability(state);

	if (can_describe(state))
		roster_compete(state->roster, availability, &state->scorer, request);
}

const Newcomers *
serve_newcomers(ServeState *state)
{
	if (can_describe(state) && (state->availability_begun || state->numbering.n_named > 0))
	{
		Availability *availability = serve_availability(state);

		state->scorer.newcomers = roster_describe(state->roster, availability, &state->scorer);
	}
	state->numbering.n_named = 0;
	return state->scorer.newcomers;
}
