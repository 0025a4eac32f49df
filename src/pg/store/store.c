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
#include "catalog/pg_type_d.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/varlena.h"

#include "pg/api/backend.h"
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

static char *
model_name(Relation table)
{
	return get_namespace_name(RelationGetNamespace(table));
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
		ereport(
			ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
			errmsg("%s is not the table of a model",
				   quote_qualified_identifier(model_name(table), RelationGetRelationName(table))),
			errdetail("It was not made by recsys.train, or it has been altered."),
			errhint("Rename it, or keep the model in another schema."));
	return table;
}

Oid
store_find(const char *schema, bool missing_ok)
{
	Oid table = get_relname_relid(MODEL_TABLE, get_namespace_oid(schema, true));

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

static Datum
get_column(Relation table, HeapTuple row, int column)
{
	bool is_null = true;
	Datum value = row != NULL ? heap_getattr(row, column, RelationGetDescr(table), &is_null) : 0;

	if (is_null)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("model \"%s\" has no version to serve", model_name(table)),
				errdetail("It was first trained after this transaction's snapshot, or the rows of "
						  "its table are missing."),
				errhint("Try a new transaction. If that fails, drop the model and train it "
						"again."));
	return value;
}

StoredVersion
store_current(Oid oid)
{
	Relation table = open_model(oid);
	StoredVersion version;
	HeapTuple head;

	if (!may_use(table))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for model \"%s\"", model_name(table)),
				errhint("Its owner can run: SELECT recsys.grant_usage(%s, %s)",
						quote_literal_cstr(model_name(table)),
						quote_literal_cstr(GetUserNameFromId(GetUserId(), false))));
	head = fetch_row(table, 0, 0);
	version.id = *DatumGetUUIDP(get_column(table, head, COLUMN_ID));
	version.number = DatumGetInt64(get_column(table, head, COLUMN_SERVED));
	version.has_catalogue = DatumGetBool(get_column(table, head, COLUMN_HAS_CATALOGUE));
	heap_freetuple(head);
	relation_close(table, NoLock);
	return version;
}

char *
store_load(Job *job, Oid oid, const StoredVersion *version, size_t *size)
{
	Relation table = open_model(oid);
	List *rows = NIL;
	HeapTuple row;
	char *buffer;
	size_t filled = 0;
	ListCell *cell;

	/* The rows hold only TOAST pointers, which know the size. */
	*size = 0;
	while ((row = fetch_row(table, version->number, list_length(rows) + 1)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		rows = lappend(rows, row);
		*size += toast_raw_datum_size(get_column(table, row, COLUMN_BYTES)) - VARHDRSZ;
	}
	buffer = job_alloc(job, *size, 1);
	backend_check(job);

	foreach(cell, rows)
	{
		bytea *chunk = DatumGetByteaPCopy(get_column(table, lfirst(cell), COLUMN_BYTES));
		size_t length = Min(VARSIZE(chunk) - VARHDRSZ, *size - filled);

		CHECK_FOR_INTERRUPTS();
		memcpy(buffer + filled, VARDATA(chunk), length);
		filled += length;
		pfree(chunk);
	}
	list_free_deep(rows);
	relation_close(table, NoLock);
	return buffer;
}

Oid
store_view(Oid table, const char *name)
{
	char *schema = get_namespace_name(get_rel_namespace(table));
	Oid view =
		RangeVarGetRelid(makeRangeVar(schema, unconstify(char *, name), -1), AccessShareLock, true);

	if (!OidIsValid(view))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("model \"%s\" is detached from its tables", schema),
				errdetail("Its view %s does not exist.", name),
				errhint("Its owner can run: SELECT recsys.attach(%s)", quote_literal_cstr(schema)));
	return view;
}

/* The facts of the served version, and over them those of the head. */
static Datum
read_facts(Relation table, HeapTuple head)
{
	HeapTuple version = fetch_row(table, DatumGetInt64(get_column(table, head, COLUMN_SERVED)), 0);

	return DirectFunctionCall2(jsonb_concat, get_column(table, version, COLUMN_FACTS),
							   get_column(table, head, COLUMN_FACTS));
}

/* NULL for a relation that is no model which the caller may use. */
Datum
recsys_model_facts(PG_FUNCTION_ARGS)
{
	Relation table = try_relation_open(PG_GETARG_OID(0), AccessShareLock);
	HeapTuple head;
	Datum facts = 0;

	if (table == NULL)
		PG_RETURN_NULL();
	head = is_model_table(table) && may_use(table) ? fetch_row(table, 0, 0) : NULL;
	if (head != NULL && !heap_attisnull(head, COLUMN_SERVED, RelationGetDescr(table)))
		facts = read_facts(table, head);
	relation_close(table, AccessShareLock);
	fcinfo->isnull = facts == 0;
	return facts;
}
