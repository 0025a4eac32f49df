/*
 * catalogue_rules.h
 *		The columns of "items" that rules read: boost, variant_of, and those that caps group by.
 */
#ifndef RECSYS_CATALOGUE_RULES_H
#define RECSYS_CATALOGUE_RULES_H

#include "access/tupdesc.h"

#include "pg/source/ids.h"

#define BOOST_COLUMN "boost"
#define VARIANT_COLUMN "variant_of"
#define MAX_BOOST 1e18

/* NULL if there is none of that name. */
extern Form_pg_attribute catalogue_column(TupleDesc columns, const char *name);

/* Is it a column that only rules read?  A boost or variant_of of the wrong type is an error. */
extern bool is_rule_column(Form_pg_attribute column);

/* The base type of boost, or InvalidOid if no such column holds numbers. */
extern Oid catalogue_boost_type(TupleDesc columns);

/* The type of a column that can group items.  Any other name is an error that suggests one. */
extern IdType catalogue_group_type(TupleDesc columns, const char *name);
extern bool catalogue_has_variants(TupleDesc columns);

static inline bool
boost_is_valid(double boost)
{
	return boost >= 0 && boost <= MAX_BOOST;
}

/* Any other is an error, which names the item by its id. */
extern void boost_check(double boost, Oid id_type, Datum id);

#endif
