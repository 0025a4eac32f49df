/*
 * operations.h
 *		The serving functions.
 */
#ifndef RECSYS_OPERATIONS_H
#define RECSYS_OPERATIONS_H

#include "pg/serve/call.h"

/* lists.c */
extern const Operation recommend_operation;
extern const Operation recommend_for_items_operation;
extern const Operation recommend_next_operation;
extern const Operation similar_items_operation;
extern const Operation trending_operation;

/* scores.c */
extern const Operation predict_operation;
extern const Operation explain_score_operation;

/* users.c */
extern const Operation recommend_all_operation;
extern const Operation user_factors_operation;
extern const Operation similar_users_operation;
extern const Operation audience_operation;

/* contents.c */
extern const Operation item_factors_operation;
extern const Operation similarities_operation;
extern const Operation describe_operation;

/* The estimator that has factors; a model without any is an error. */
extern const Estimator *require_factors(const Model *model);
extern Datum factors_datum(const float *vector, uint32 rank);

/* request.c: all but the user or item whom the list is for.  It lasts as the current context does.
 */
extern Request call_request(const Call *call);

/* rules.c: the options of a list, and its rules. */
extern const OptionSpec list_options[];
extern Rules call_rules(const Call *call);

/* One user's seed, from that of a call which names none. */
extern uint64 seed_for_id(uint64 seed, IdKind kind, const Id *id);

/* Fills rank, item_id, score and basis. */
extern void ranked_columns(const Call *call, uint32 position, const Ranked *ranked, Datum *values);

#endif
