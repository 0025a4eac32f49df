/*
 * session.c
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
#define MAX_IDLE_SESSIONS 4

/* A new session is put among the idle ones once it is whole. */
static void
add_idle_session(CachedModel *cached)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "recsys session", ALLOCSET_SMALL_SIZES);
	Session *session = MemoryContextAllocZero(context, sizeof(Session));

	session->context = context;
	session->statement = AllocSetContextCreate(context, "recsys statement", ALLOCSET_DEFAULT_SIZES);
	session->cached = cached;
	session->model = &cached->model;
	session->scorer = scorer_for(backend_exempt_job(context), session->model);

	MemoryContextSetParent(context, cached->context);
	dlist_push_head(&cached->idle, &session->link);
	cached->n_idle++;
}

static Session *
session_begin(CachedModel *cached, Oid table, bool has_catalogue)
{
	Session *session;
	Job *job;

	if (cached->n_idle == 0)
		add_idle_session(cached);
	session = dlist_head_element(Session, link, &cached->idle);
	job = backend_job(session->statement);

	/* Nothing can fail from here on, so the pin cannot be lost. */
	dlist_delete(&session->link);
	cached->n_idle--;
	cache_pin(cached);
	session->table = table;
	session->has_catalogue = has_catalogue;
	session->history_begun = session->availability_begun = false;
	session->numbering = (Numbering){job, &cached->model.items, .context = session->statement};
	session->memo = NULL;
	return session;
}

Session *
session_of_table(Oid table)
{
	StoredVersion version = store_current(table);

	return session_begin(cache_find_version(table, &version), table, version.has_catalogue);
}

Session *
session_of_value(struct varlena *value)
{
	return session_begin(cache_find_value(value), InvalidOid, false);
}

void
session_end(Session *session)
{
	CachedModel *cached = session->cached;

	/* An error may have left the scratch space dirty, or memory with the scorer's job. */
	if (session->interrupted || cached->n_idle == MAX_IDLE_SESSIONS)
		MemoryContextDelete(session->context);
	else
	{
		MemoryContextReset(session->statement);
		dlist_push_head(&cached->idle, &session->link);
		cached->n_idle++;
	}
	cache_unpin(cached);
}

static History *
history_view(Session *session)
{
	if (!session->history_begun)
		session->history = history_begin(session->history, session->context, session->table,
										 session->model, &session->numbering);
	session->history_begun = true;
	return session->history;
}

/* Training makes the same checks, but policies can be enabled afterwards. */
void
session_check_policies(Session *session)
{
	bool asked = session->cached->asked_to_store_history;
	const char *model;
	Oid secured;

	if (!OidIsValid(session->table) ||
		(session->has_catalogue && (asked || !algorithms[session->model->algorithm].needs_history)))
		return;

	/* History that was stored on request is also for those who may read none of it. */
	secured = history_secured_table(history_view(session), asked);
	if (!OidIsValid(secured))
		return;

	model = store_model_name(session->table);
	if (!session->has_catalogue)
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
session_history(Session *session)
{
	if (!OidIsValid(session->table) || session->cached->stores_history)
		return NULL;
	return history_view(session);
}

Availability *
session_availability(Session *session)
{
	if (!session->has_catalogue)
		return NULL;
	if (!session->availability_begun)
		session->availability =
			availability_begin(session->availability, session->context, session->table,
							   session->model, &session->numbering);
	session->availability_begun = true;
	return session->availability;
}

ItemFilter *
session_visible_items(Session *session)
{
	Availability *availability = session_availability(session);

	if (availability == NULL ||
		!OidIsValid(lookup_secured_table(availability->shown.lookup, false)))
		return NULL;
	return &availability->shown.filter;
}

uint32
session_number(Session *session, const Id *id)
{
	if (id == NULL)
		return NO_INDEX;
	return session->has_catalogue ? numbering_add(&session->numbering, id, false) :
									ids_find(&session->model->items, id);
}

NamedItem
session_item(Session *session, const Id *id, bool numbered)
{
	NamedItem named = {NO_INDEX, NO_INDEX};
	uint32 item = id != NULL ? ids_find(&session->model->items, id) : NO_INDEX;

	if (item != NO_INDEX)
	{
		ItemFilter *visible = session_visible_items(session);

		if (visible == NULL || filter_test(visible, item))
			named.number = named.item = item;
	}
	else if (id != NULL && session->has_catalogue &&
			 (numbered || content_present(&session->model->content)))
	{
		Availability *availability = session_availability(session);

		named.number = numbering_add_newcomer(&session->numbering, id, false);
		availability_describe(availability, &named.number, 1);
		named.vector = availability_vector(availability, named.number);
	}
	return named;
}
