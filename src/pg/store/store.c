/*
 * store.c
 *		Reads a managed model from its table.
 *
 * Rows are fetched straight through the primary key.  That takes a fraction of
 * a query's time, lets a role be served from bytes that it may not select, and
 * never plans a query on a table whose owner the caller need not trust.  The
 * table is its owner's to alter, so its shape is checked at every opening.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/stratnum.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type_d.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/varlena.h"

#include "pg/common/backend.h"
#include "pg/common/json.h"
#include "pg/source/snapshot.h"
#include "pg/store/store.h"

/* The columns that recsys._create_model gives the table. */
enum
{
	COLUMN_VERSION = 1,
	COLUMN_PART,
	COLUMN_ID,
	COLUMN_SERVED,
	COLUMN_HAS_CATALOGUE,
	COLUMN_FACTS,
	COLUMN_BYTES
};

static const Oid column_types[] = {INT8OID, INT4OID, UUIDOID, INT8OID, BOOLOID, JSONBOID, BYTEAOID};

PG_FUNCTION_INFO_V1(recsys_model_facts);

char *
store_unquote(const text *name)
{
	char *string = text_to_cstring(name);
	List *parts;

	if (string[0] == '"' && SplitIdentifierString(pstrdup(string), '.', &parts) &&
		list_length(parts) == 1)
		return linitial(parts);
	return string;
}

char *
store_schema_name(const text *model)
{
	char *name;

	if (model == NULL)
	{
		List *path = fetch_search_path(false);

		if (path == NIL)
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_SCHEMA),
					errmsg("there is no current schema to hold the model"),
					errhint("Name one, as in model => 'shop'."));
		return get_namespace_name(linitial_oid(path));
	}
	name = store_unquote(model);
	if (name[0] == '\0' || strlen(name) >= NAMEDATALEN)
		ereport(ERROR, errcode(ERRCODE_INVALID_NAME),
				errmsg("a model's name must have from 1 to %d bytes", NAMEDATALEN - 1),
				errhint("It is the name of a schema, as in model => 'shop'."));
	return name;
}

char *
store_model_name(Oid table)
{
	return get_namespace_name(get_rel_namespace(table));
}

static bool
is_model_table(Relation table)
{
	TupleDesc columns = RelationGetDescr(table);

	if (table->rd_rel->relkind != RELKIND_RELATION || columns->natts < COLUMN_BYTES ||
		strcmp(RelationGetRelationName(table), MODEL_TABLE) != 0)
		return false;
	for (int i = 0; i < COLUMN_BYTES; i++)
		if (TupleDescAttr(columns, i)->atttypid != column_types[i])
			return false;
	return true;
}

/* Policies on the table itself are not evaluated, so they must not be passed over. */
static bool
may_use(Relation table)
{
	Oid oid = RelationGetRelid(table);

	if (table->rd_rel->relrowsecurity && !has_privs_of_role(GetUserId(), table->rd_rel->relowner))
		return false;
	return pg_class_aclcheck(oid, GetUserId(), ACL_SELECT) == ACLCHECK_OK ||
		   pg_attribute_aclcheck(oid, COLUMN_ID, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
}

static Relation
open_model(Oid oid)
{
	Relation table = try_relation_open(oid, AccessShareLock);

	if (table == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE), errmsg("the model has been dropped"),
				errhint("The view recsys.models lists the models, and recsys.train makes one."));
	if (!is_model_table(table))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("%s is not the table of a model",
					   quote_qualified_identifier(store_model_name(oid),
												  RelationGetRelationName(table))),
				errdetail("It was not made by recsys.train, or it has been altered."),
				errhint("Rename it, or keep the model in another schema."));
	return table;
}

Oid
store_lookup(const char *schema)
{
	return get_relname_relid(MODEL_TABLE, get_namespace_oid(schema, true));
}

Oid
store_find(const char *schema, bool missing_ok)
{
	Oid table = store_lookup(schema);

	if (OidIsValid(table))
		relation_close(open_model(table), NoLock);
	else if (!missing_ok)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("model \"%s\" does not exist", schema),
				errhint("The view recsys.models lists the models, and recsys.train makes one."));
	return table;
}

/* A copy of the row, or NULL. */
static HeapTuple
fetch_row(Relation table, int64 version, int32 part)
{
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple row;

	if (!table->rd_indexvalid)
		list_free(RelationGetIndexList(table));
	ScanKeyInit(&keys[0], COLUMN_VERSION, BTEqualStrategyNumber, F_INT8EQ, Int64GetDatum(version));
	ScanKeyInit(&keys[1], COLUMN_PART, BTEqualStrategyNumber, F_INT4EQ, Int32GetDatum(part));
	scan = systable_beginscan(table, table->rd_pkindex, OidIsValid(table->rd_pkindex),
							  GetActiveSnapshot(), lengthof(keys), keys);
	row = heap_copytuple(systable_getnext(scan));
	systable_endscan(scan);
	return row;
}

/* The row of a version, which the active snapshot may be too old for. */
static HeapTuple
fetch_part(Relation table, const StoredVersion *version, int32 part)
{
	HeapTuple row;

	if (version->is_newer)
		snapshot_push_latest();
	row = fetch_row(table, version->number, part);
	if (version->is_newer)
		PopActiveSnapshot();
	return row;
}

/* 0 for NULL, and for a row that is missing. */
static Datum
get_column(Relation table, HeapTuple row, int column)
{
	bool is_null = true;
	Datum value = row != NULL ? heap_getattr(row, column, RelationGetDescr(table), &is_null) : 0;

	return is_null ? 0 : value;
}

static Jsonb *
get_facts(Relation table, HeapTuple row)
{
	Datum facts = get_column(table, row, COLUMN_FACTS);

	return facts != 0 ? DatumGetJsonbP(facts) : NULL;
}

static StoredVersion
read_head(Relation table, bool latest)
{
	StoredVersion version = {.is_newer = latest};
	HeapTuple head = fetch_part(table, &version, 0);
	Datum id = get_column(table, head, COLUMN_ID);

	if (id != 0)
	{
		Jsonb *inputs = json_get_object(get_facts(table, head), "inputs");

		version.written_by = HeapTupleHeaderGetRawXmin(head->t_data);
		version.id = *DatumGetUUIDP(id);
		version.number = DatumGetInt64(get_column(table, head, COLUMN_SERVED));
		version.has_catalogue = DatumGetBool(get_column(table, head, COLUMN_HAS_CATALOGUE));
		version.has_users = json_get(inputs, "users") != NULL;
	}
	if (head != NULL)
		heap_freetuple(head);
	return version;
}

/*
 * A commit's rows show a moment before the catalog caches hear of its views, so
 * a cache's word that there is none is checked against pg_class.
 */
static Oid
find_relation(Oid schema, const char *name)
{
	Oid relation = get_relname_relid(name, schema);
	ScanKeyData keys[2];
	Form_pg_class row;

	if (OidIsValid(relation))
		return relation;
	ScanKeyInit(&keys[0], Anum_pg_class_relname, BTEqualStrategyNumber, F_NAMEEQ,
				CStringGetDatum(name));
	ScanKeyInit(&keys[1], Anum_pg_class_relnamespace, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(schema));
	snapshot_push_latest();
	row = snapshot_find_class(GetActiveSnapshot(), ClassNameNspIndexId, lengthof(keys), keys);
	PopActiveSnapshot();
	return row != NULL ? row->oid : InvalidOid;
}

/* Whoever held the lock may have put another view in its place. */
Oid
store_find_view(Oid table, const char *name)
{
	Oid locked = InvalidOid;
	Oid view;

	while ((view = find_relation(get_rel_namespace(table), name)) != locked)
	{
		if (OidIsValid(view))
			LockRelationOid(view, AccessShareLock);
		locked = view;
	}
	return view;
}

static bool
view_is_in_snapshot(Oid table, const char *name)
{
	Oid view = store_find_view(table, name);

	return OidIsValid(view) && !snapshot_predates(view);
}

/* Locks them in the order of those who replace them. */
static bool
views_are_in_snapshot(Oid table, const StoredVersion *version)
{
	bool history = view_is_in_snapshot(table, HISTORY_VIEW);
	bool items = !version->has_catalogue || view_is_in_snapshot(table, ITEMS_VIEW);
	bool users = !version->has_users || view_is_in_snapshot(table, USERS_VIEW);

	return history && items && users;
}

void
store_raise_empty(Oid table)
{
	const char *model = store_model_name(table);

	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("model \"%s\" has no version to serve", model),
			errdetail("The rows of its table are missing, as after TRUNCATE or a restore of the "
					  "schema alone."),
			errhint("Its owner can run: SELECT recsys.train(..., model => %s, replace => true)",
					quote_literal_cstr(model)));
}

StoredVersion
store_find_current(Oid oid)
{
	Relation table = open_model(oid);
	StoredVersion version;

	if (!may_use(table))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for model \"%s\"", store_model_name(oid)),
				errhint("Its owner can run: SELECT recsys.grant_usage(%s, %s)",
						quote_literal_cstr(store_model_name(oid)),
						quote_literal_cstr(GetUserNameFromId(GetUserId(), false))));

	/* A head that is the same before and after the views were locked goes with them. */
	version = read_head(table, false);
	while (!views_are_in_snapshot(oid, &version) || version.number == 0)
	{
		TransactionId locked_for = version.written_by;

		version = read_head(table, true);
		if (version.written_by == locked_for)
			break;
	}
	relation_close(table, NoLock);
	return version;
}

StoredVersion
store_current(Oid oid)
{
	StoredVersion version = store_find_current(oid);

	if (version.number == 0)
		store_raise_empty(oid);
	return version;
}

StoredVersion
store_latest(Oid oid)
{
	Relation table = open_model(oid);
	StoredVersion version = read_head(table, true);

	relation_close(table, NoLock);
	return version;
}

/* The version's chunks, as TOAST pointers, which know their size. */
static List *
find_chunks(Oid oid, const StoredVersion *version, size_t *size)
{
	Relation table = open_model(oid);
	List *chunks = NIL;
	Datum chunk;

	*size = 0;
	while ((chunk = get_column(table, fetch_part(table, version, list_length(chunks) + 1),
							   COLUMN_BYTES)) != 0)
	{
		CHECK_FOR_INTERRUPTS();
		chunks = lappend(chunks, DatumGetPointer(chunk));
		*size += toast_raw_datum_size(chunk) - VARHDRSZ;
	}
	relation_close(table, NoLock);
	return chunks;
}

size_t
store_size(Oid oid, const StoredVersion *version)
{
	size_t size;

	find_chunks(oid, version, &size);
	return size;
}

char *
store_load(Job *job, Oid oid, const StoredVersion *version, size_t *size)
{
	List *chunks = find_chunks(oid, version, size);
	char *buffer = job_alloc(job, *size, 1);
	size_t filled = 0;
	ListCell *cell;

	backend_check(job);
	foreach(cell, chunks)
	{
		bytea *chunk = DatumGetByteaPCopy(PointerGetDatum(lfirst(cell)));
		size_t length = Min(VARSIZE(chunk) - VARHDRSZ, *size - filled);

		CHECK_FOR_INTERRUPTS();
		memcpy(buffer + filled, VARDATA(chunk), length);
		filled += length;
		pfree(chunk);
	}
	return buffer;
}

static Jsonb *
read_facts(Relation table, const StoredVersion *version)
{
	return get_facts(table, fetch_part(table, version, 0));
}

Jsonb *
store_facts(Oid oid, const StoredVersion *version)
{
	Relation table = open_model(oid);
	Jsonb *facts = read_facts(table, version);

	relation_close(table, NoLock);
	return facts;
}

Oid
store_view(Oid table, const char *name)
{
	Oid view = store_find_view(table, name);
	const char *model;
	const char *attach;

	if (OidIsValid(view))
		return view;

	model = store_model_name(table);
	attach = psprintf("SELECT recsys.attach(%s)", quote_literal_cstr(model));
	if (!json_has(store_facts(table, &(StoredVersion){.is_newer = true}), "attached", "true"))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("model \"%s\" is detached from its tables", model),
				errdetail("Its view %s does not exist.", name),
				errhint("Its owner can run: %s", attach));
	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		errmsg("the view %s of model \"%s\" has been dropped", name, model),
		errdetail("Dropping a column or a table that the model reads, with CASCADE, does that."),
		errhint("To read what is left, its owner can run: %s", attach));
}

/*
 * recsys._facts: the facts of the served version, and over them those of the head.  NULL
 * for a relation that is no model which the caller may use, or that has no version.
 */
Datum
recsys_model_facts(PG_FUNCTION_ARGS)
{
	Relation table = try_relation_open(PG_GETARG_OID(0), AccessShareLock);
	StoredVersion served = {0};
	Jsonb *facts = NULL;

	if (table == NULL)
		PG_RETURN_NULL();
	if (is_model_table(table) && may_use(table))
		served = read_head(table, false);
	if (served.number != 0)
		facts = read_facts(table, &served);
	if (facts != NULL)
		facts = json_merge(facts, read_facts(table, &(StoredVersion){0}));
	relation_close(table, AccessShareLock);
	fcinfo->isnull = facts == NULL;
	return PointerGetDatum(facts);
}
