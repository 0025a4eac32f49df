/*
 * facts.h
 *		Reads back what training recorded of a model's versions.
 */
#ifndef RECSYS_FACTS_H
#define RECSYS_FACTS_H

#include "core/eval/validation.h"
#include "pg/common/json.h"
#include "pg/store/store.h"

/* Settings are chosen again for so many times the interactions. */
#define SEVERALFOLD 3

/* The facts of each version that is kept beside the served one, and its own, oldest first. */
extern List *facts_of_versions(Oid table, const StoredVersion *served);

/* The interactions on which the settings were chosen, or else the fewest known to have had them. */
extern int64 facts_tuned_on(const Jsonb *facts, const List *versions);

/* What auto chose, the split, and the contests of nDCG and RMSE. */
extern Validation facts_validation(const Jsonb *facts);

#endif
