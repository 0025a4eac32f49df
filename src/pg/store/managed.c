/*
 * managed.c
 *		Changes a managed model, one transaction at a time and as its owner.
 *
 * Writers queue on a lock that readers never wait for.  The model's name only
 * finds its table, and from then on the table's OID is followed, for a schema
 * can be renamed at any time.
 *
 * Whoever calls, the work is done as REFRESH MATERIALIZED VIEW does it: with
 * the owner's rights, as a restricted operation, under a fixed search_path.  A
 * superuser's cron job thus lends nothing to the functions in a user's source.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "pg/common/settings.h"
#include "pg/common/words.h"
#include "pg/source/source.h"
#include "pg/store/managed.h"

/* Small enough for any dump or replication message, and to cancel between. */
#define CHUNK_SIZE ((size_t) 4 * 1024 * 1024)

#define MAX_ARGUMENTS 8

/* Spelt out, because "$user" changes its meaning with the user. */
static char *
resolved_search_path(void)
{
	List *schemas = NIL;
	ListCell *cell;

	foreach(cell, fetch_search_path(false))
		schemas = lappend(schemas, get_namespace_name_or_temp(lfirst_oid(cell)));
	return join_identifiers(schemas, ", ");
}

static Oid
require_owner(const Managed *model)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(model->table));
	Oid owner;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for relation %u", model->table);
	owner = ((Form_pg_class) GETSTRUCT(tuple))->relowner;
	ReleaseSysCache(tuple);
	if (!has_privs_of_role(GetUserId(), owner))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be owner of model \"%s\"", model->schema),
				errdetail("It belongs to %s.", GetUserNameFromId(owner, false)));
	return owner;
}

Managed *
managed_begin(const char *command, const text *name, bool missing_ok)
{
	Managed *model = palloc0(sizeof(Managed));
	Oid locked;

	PreventCommandIfReadOnly(psprintf("recsys.%s()", command));
	model->schema = store_schema_name(name);
	model->caller_path = resolved_search_path();
	locked = lock_for_writing(model->schema, &model->lock);
	model->table = store_find(model->schema, missing_ok);
	if (model->table != locked)
		raise_renamed();

	GetUserIdAndSecContext(&model->caller, &model->security_context);
	SetUserIdAndSecContext(OidIsValid(model->table) ? require_owner(model) : model->caller,
						   model->security_context | SECURITY_RESTRICTED_OPERATION);
	model->nest_level = NewGUCNestLevel();
	set_locally("search_path", SAFE_SEARCH_PATH);

	/* The statement's own snapshot may be from before the wait. */
	CommandCounterIncrement();
	PushActiveSnapshot(GetTransactionSnapshot());
	if (OidIsValid(model->table))
		managed_query(model, "SELECT recsys._head($1)", 0, NULL);
	return model;
}

void
managed_end(Managed *model)
{
	PopActiveSnapshot();
	AtEOXact_GUC(false, model->nest_level);
	SetUserIdAndSecContext(model->caller, model->security_context);
}

/* The server's own hint is CASCADE, which no function of a model offers. */
static void
hint_at_dependents(void *argument)
{
	if (geterrcode() == ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST)
		errhint("Drop those objects first.");
}

/*
 * SQL has only names for the model's objects.  A statement that was parsed
 * while the schema went by another may have found another model's.
 */
Datum
managed_query(const Managed *model, const char *query, int n_arguments,
			  const QueryArgument *arguments)
{
	Oid table = model->table;
	Oid types[1 + MAX_ARGUMENTS] = {REGCLASSOID};
	Datum values[1 + MAX_ARGUMENTS] = {ObjectIdGetDatum(table)};
	char nulls[1 + MAX_ARGUMENTS] = {' '};
	const char *name;
	ErrorContextCallback context = {error_context_stack, hint_at_dependents};
	Datum value = 0;
	bool is_null = true;

	ASSERT(lock_is_held(&model->lock) && InSecurityRestrictedOperation());
	ASSERT(n_arguments <= MAX_ARGUMENTS);
	for (int i = 0; i < n_arguments; i++)
	{
		types[1 + i] = arguments[i].type;
		values[1 + i] = arguments[i].value;
		nulls[1 + i] = arguments[i].is_null ? 'n' : ' ';
	}

	AcceptInvalidationMessages();
	name = store_model_name(table);
	if (strstr(query, "%s") != NULL)
		query = psprintf(query, relation_name(table));

	SPI_connect();
	error_context_stack = &context;
	if (SPI_execute_with_args(query, 1 + n_arguments, types, values, nulls, false, 0) < 0)
		elog(ERROR, "could not run query: %s", query);
	error_context_stack = context.previous;
	if (SPI_tuptable != NULL && SPI_processed > 0)
		value = SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &is_null);
	if (!is_null)
	{
		Form_pg_attribute column = TupleDescAttr(SPI_tuptable->tupdesc, 0);

		value = SPI_datumTransfer(value, column->attbyval, column->attlen);
	}
	SPI_finish();
	if (name != NULL && store_model_name(table) != NULL &&
		strcmp(name, store_model_name(table)) != 0)
		raise_renamed();
	return is_null ? 0 : value;
}

Jsonb *
managed_find_facts(const Managed *model)
{
	Datum facts = managed_query(model, "SELECT recsys._facts($1)", 0, NULL);

	return facts != 0 && JB_ROOT_IS_OBJECT(DatumGetJsonbP(facts)) ? DatumGetJsonbP(facts) : NULL;
}

Jsonb *
managed_facts(const Managed *model)
{
	Jsonb *facts = managed_find_facts(model);

	if (facts == NULL)
		store_raise_empty(model->table);
	return facts;
}

int64
managed_write(const Managed *model, Job *job, const char *bytes, size_t size)
{
	int64 version = DatumGetInt64(managed_query(model, "SELECT recsys._next_version($1)", 0, NULL));
	uint32 n_chunks = (uint32) (ROUND_UP(size, CHUNK_SIZE) / CHUNK_SIZE);
	bytea *chunk = palloc(VARHDRSZ + Min(size, CHUNK_SIZE));

	for (uint32 part = 1; part <= n_chunks; part++)
	{
		size_t start = (part - 1) * CHUNK_SIZE;
		size_t length = Min(size - start, CHUNK_SIZE);

		job_progress(job, "storing", part, n_chunks);
		SET_VARSIZE(chunk, VARHDRSZ + length);
		memcpy(VARDATA(chunk), bytes + start, length);
		MANAGED_QUERY(model, "INSERT INTO %s (version, part, bytes) VALUES ($2, $3, $4)",
					  ARG_INT8(version), ARG_INT8(part), {BYTEAOID, PointerGetDatum(chunk)});
	}
	pfree(chunk);
	return version;
}
