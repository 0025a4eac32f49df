/*
 * catalogue_rules.c
 *		The columns of "items" that rules read: boost, variant_of, and those that caps group by.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/lsyscache.h"

#include "pg/common/words.h"
#include "pg/source/catalogue_rules.h"
#include "pg/source/columns.h"

Form_pg_attribute
catalogue_column(TupleDesc columns, const char *name)
{
	for (int i = 0; i < columns->natts; i++)
		if (strcmp(NameStr(TupleDescAttr(columns, i)->attname), name) == 0)
			return TupleDescAttr(columns, i);
	return NULL;
}

static bool
find_group_type(Form_pg_attribute column, IdType *type)
{
	const char *name = NameStr(column->attname);

	return label_type_find(column->atttypid, type) ||
		   ((is_key_name(name) || strcmp(name, VARIANT_COLUMN) == 0) &&
			id_type_find(column->atttypid, type));
}

bool
is_rule_column(Form_pg_attribute column)
{
	const char *name = NameStr(column->attname);
	IdType type;

	if (strcmp(name, BOOST_COLUMN) == 0)
	{
		if (!type_is_number(getBaseType(column->atttypid)))
			ereport(
				ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"boost\" of items must be a number, not %s",
					   format_type_be(column->atttypid)),
				errhint("Write it in a query, such as: CASE WHEN sponsored THEN 3 END AS boost"));
		return true;
	}
	if (strcmp(name, VARIANT_COLUMN) == 0)
	{
		if (!find_group_type(column, &type))
			id_type_require(column->atttypid, InvalidOid, "column \"variant_of\" of items");
		return true;
	}
	return !label_type_find(column->atttypid, &type) && find_group_type(column, &type);
}

Oid
catalogue_boost_type(TupleDesc columns)
{
	Form_pg_attribute column = catalogue_column(columns, BOOST_COLUMN);
	Oid type = column != NULL ? getBaseType(column->atttypid) : InvalidOid;

	return type_is_number(type) ? type : InvalidOid;
}

IdType
catalogue_group_type(TupleDesc columns, const char *name)
{
	Form_pg_attribute column = catalogue_column(columns, name);
	List *names = NIL;
	IdType type;

	if (column != NULL && find_group_type(column, &type))
		return type;
	for (int i = 0; i < columns->natts; i++)
		if (find_group_type(TupleDescAttr(columns, i), &type))
			names = lappend(names, NameStr(TupleDescAttr(columns, i)->attname));
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("items has no column \"%s\" that max_per can count by", name),
			errdetail("That is a column of text, an enum, or one whose name ends in _id. "
					  "recsys.attach reads the columns of items anew."),
			hint_at_word(name, names));
}

bool
catalogue_has_variants(TupleDesc columns)
{
	Form_pg_attribute column = catalogue_column(columns, VARIANT_COLUMN);
	IdType type;

	return column != NULL && find_group_type(column, &type);
}

void
boost_check(double boost, Oid id_type, Datum id)
{
	Oid output;
	bool has_length;

	if (boost_is_valid(boost))
		return;
	getTypeOutputInfo(id_type, &output, &has_length);
	ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg("boost of item %s is %s", OidOutputFunctionCall(output, id),
				   float8out_internal(boost)),
			errdetail("A boost is from 0 to %g.", MAX_BOOST),
			errhint("Give less than 1 to lower an item, 0 to put it last, or NULL to leave it."));
}
