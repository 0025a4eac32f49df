/*
 * scores.c
 *		The score of one user for one item: predict and explain_score.
 *
 * predict is often called for each row of a table.  From its second call in a
 * statement on, it keeps each user's profile, until those fill their share of
 * recsys.max_memory and are all forgotten.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/memutils.h"

#include "pg/common/backend.h"
#include "pg/serve/attributes.h"
#include "pg/serve/operations.h"
#include "pg/source/encoding.h"
#include "pg/source/users.h"

/* Profiles may take this fraction of the memory that is left, and this many are always kept. */
#define PROFILES_SHARE 2
#define MIN_PROFILES 16

typedef struct ProfileCache
{
	MemoryContext context; /* holds the scorer's job; NULL before the second call */
	Scorer scorer;
	Dictionary *users;
	Profile **by_user;
	uint32 count;
	uint32 capacity;
} ProfileCache;

static Profile *
fold_in_user(ServeState *state, Scorer *scorer, const Estimator *estimator, const Id *user)
{
	UserHistory history = serve_user(state, user);
	Profile *profile;

	scorer->newcomers = serve_newcomers(state);
	profile = profile_create(scorer, estimator, &history);

	backend_check(scorer->job);
	return profile;
}

static void
reset_profiles(ServeState *state, ProfileCache *profiles)
{
	Job *job;

	if (profiles->context != NULL)
		MemoryContextDelete(profiles->context);
	*profiles = (ProfileCache){
		AllocSetContextCreate(state->statement, "recsys profiles", ALLOCSET_SMALL_SIZES)};
	job = backend_exempt_job(profiles->context);
	profiles->scorer = scorer_for(job, state->model);
	profiles->users = dictionary_create(job, state->model->user_kind);
	backend_check(job);
}

static bool
is_full(const ServeState *state, const ProfileCache *profiles)
{
	return profiles->count >= MIN_PROFILES &&
		   profiles->scorer.job->budget->used >
			   job_available(state->numbering.job) / PROFILES_SHARE;
}

static const Profile *
cached_profile(ServeState *state, ProfileCache *profiles, const Id *user)
{
	Job *job;
	uint32 index;

	if (profiles->context == NULL || is_full(state, profiles))
		reset_profiles(state, profiles);
	job = profiles->scorer.job;
	index = dictionary_add(profiles->users, user, false);
	backend_check(job);
	if (index < profiles->count)
		return profiles->by_user[index];

	if (index == profiles->capacity)
	{
		profiles->capacity = Max(2 * index, MIN_PROFILES);
		profiles->by_user =
			job_resize(job, profiles->by_user, profiles->capacity, sizeof(Profile *));
		backend_check(job);
	}
	profiles->by_user[index] =
		fold_in_user(state, &profiles->scorer, model_predictor(state->model), user);
	profiles->count++;
	return profiles->by_user[index];
}

static double
predict(Call *call)
{
	ServeState *state = call->state;
	ProfileCache *profiles = state->operation_cache;
	Id ids[2];
	const Id *user = call_id(call, PARAMETER_USER, &ids[0]);
	uint32 item = serve_named_item(state, call_id(call, PARAMETER_ITEM, &ids[1]));
	Scorer *scorer = &state->scorer;
	Profile *own = NULL;
	const Profile *profile;
	double score;

	if (profiles != NULL && user != NULL)
	{
		profile = cached_profile(state, profiles, user);
		scorer = &profiles->scorer;
	}
	else
		profile = own = fold_in_user(state, scorer, model_predictor(state->model), user);

	scorer->newcomers = serve_newcomers(state);
	score = predict_item(scorer, profile, item);
	backend_check(scorer->job);
	profile_free(scorer, own);
	if (profiles == NULL)
		state->operation_cache = MemoryContextAllocZero(state->statement, sizeof(ProfileCache));
	return score;
}

const Operation predict_operation = {
	"predict",
	{PARAMETER_USER, PARAMETER_ITEM},
	.score = predict,
};

static void
emit_reason(const Call *call, const Reason *reason)
{
	ServeState *state = call->state;
	ResultRow row = {{CStringGetTextDatum(reason_name(reason->kind)),
					  [3] = Float8GetDatum(reason->contribution)},
					 {[1] = true, [2] = true}};

	if (reason->index != NO_INDEX && reason->kind == REASON_TERM)
	{
		char buffer[FEATURE_NAME_SIZE];
		Bytes name =
			encoding_from_utf8(content_term_name(&state->model->content, reason->index, buffer));

		row.values[2] = PointerGetDatum(cstring_to_text_with_len(name.data, (int) name.length));
		row.nulls[2] = false;
	}
	else if (reason->index != NO_INDEX && reason->kind == REASON_ATTRIBUTE)
	{
		row.values[2] =
			PointerGetDatum(attribute_to_text(&state->model->attributes, reason->index));
		row.nulls[2] = false;
	}
	else if (reason->index != NO_INDEX)
	{
		ItemFilter *visible = serve_visible_items(state);

		row.values[1] = call_item_datum(call, reason->index);
		row.nulls[1] = visible != NULL && !filter_test(visible, reason->index);
	}
	call_emit(call, &row);
}

/* An item that is not available is in no list, and has no boost. */
static void
explain_boost(const Call *call, uint32 item, Explanation *explanation)
{
	Rules rules = call_rules(call);
	double score = 0;
	double boost;

	if (!rules.boosts || item == NO_INDEX ||
		!filter_test(&serve_availability(call->state)->available.filter, item))
		return;
	boost = rules.table->boosts[item];
	for (uint32 k = 0; k < explanation->count; k++)
		score += explanation->reasons[k].contribution;
	explanation_add(explanation, REASON_BOOST, NO_INDEX, (boost - 1) * score);
	explanation_finish(explanation, boost * score);
}

static void
explain_score(Call *call)
{
	ServeState *state = call->state;
	Scorer *scorer = &state->scorer;
	Id ids[2];
	const Id *user = call_id(call, PARAMETER_USER, &ids[0]);
	uint32 item = serve_named_item(state, call_id(call, PARAMETER_ITEM, &ids[1]));
	Profile *profile = fold_in_user(state, scorer, model_ranker(state->model), user);
	Explanation explanation;

	explain_item(scorer, profile, item, &explanation);
	explain_boost(call, item, &explanation);
	backend_check(scorer->job);

	/* The sum of no rows would be NULL, where the score is 0. */
	if (explanation.count == 0)
		emit_reason(call, &(Reason){REASON_BASELINE, NO_INDEX, 0});
	for (uint32 k = 0; k < explanation.count; k++)
		emit_reason(call, &explanation.reasons[k]);
	job_free(scorer->job, explanation.reasons);
	profile_free(scorer, profile);
}

const Operation explain_score_operation = {
	"explain_score",
	{PARAMETER_USER, PARAMETER_ITEM, PARAMETER_OPTIONS},
	{TEXTOID, ITEM_ID_COLUMN, TEXTOID, FLOAT8OID},
	.list = explain_score,
	.options = list_options,
};
