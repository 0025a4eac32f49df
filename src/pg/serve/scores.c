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
#include "pg/serve/operations.h"
#include "pg/source/encoding.h"

/* Profiles may take this fraction of the memory that is left, and this many are always kept. */
#define PROFILES_SHARE 2
#define MIN_PROFILES 16

typedef struct Profiles
{
	MemoryContext context; /* holds the scorer's job; NULL before the second call */
	Scorer scorer;
	Dictionary *users;
	Profile **by_user;
	uint32 count;
	uint32 capacity;
} Profiles;

static Profile *
fold_in_user(Session *session, Scorer *scorer, const Estimator *estimator, const Id *user)
{
	UserHistory history = history_of_user(session_history(session), session->model, user);
	Profile *profile = profile_create(scorer, estimator, &history);

	backend_check(scorer->job);
	return profile;
}

static void
forget_profiles(Session *session, Profiles *profiles)
{
	Job *job;

	if (profiles->context != NULL)
		MemoryContextDelete(profiles->context);
	*profiles = (Profiles){
		AllocSetContextCreate(session->statement, "recsys profiles", ALLOCSET_SMALL_SIZES)};
	job = backend_exempt_job(profiles->context);
	profiles->scorer = scorer_for(job, session->model);
	profiles->users = dictionary_create(job, session->model->user_kind);
	backend_check(job);
}

static bool
is_full(const Session *session, const Profiles *profiles)
{
	return profiles->count >= MIN_PROFILES &&
		   profiles->scorer.job->budget->used >
			   job_available(session->numbering.job) / PROFILES_SHARE;
}

static const Profile *
recall_profile(Session *session, Profiles *profiles, const Id *user)
{
	Job *job;
	uint32 index;

	if (profiles->context == NULL || is_full(session, profiles))
		forget_profiles(session, profiles);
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
		fold_in_user(session, &profiles->scorer, model_predictor(session->model), user);
	profiles->count++;
	return profiles->by_user[index];
}

static double
predict(Call *call)
{
	Session *session = call->session;
	Profiles *profiles = session->memo;
	Id ids[2];
	const Id *user = call_id(call, PARAMETER_USER, &ids[0]);
	NamedItem named = session_item(session, call_id(call, PARAMETER_ITEM, &ids[1]), false);
	Scorer *scorer = &session->scorer;
	Profile *own = NULL;
	const Profile *profile;
	double score;

	if (profiles != NULL && user != NULL)
	{
		profile = recall_profile(session, profiles, user);
		scorer = &profiles->scorer;
	}
	else
		profile = own = fold_in_user(session, scorer, model_predictor(session->model), user);

	score = predict_item(scorer, profile, named.item, named.vector);
	backend_check(scorer->job);
	profile_free(scorer, own);
	if (profiles == NULL)
		session->memo = MemoryContextAllocZero(session->statement, sizeof(Profiles));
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
	Session *session = call->session;
	ResultRow row = {{CStringGetTextDatum(reason_name(reason->kind)), [3] = Float8GetDatum(
																		  reason->contribution)},
					 {[1] = true, [2] = true}};

	if (reason->index != NO_INDEX && reason->kind == REASON_TERM)
	{
		char buffer[FEATURE_NAME_SIZE];
		Bytes name =
			encoding_from_utf8(content_term_name(&session->model->content, reason->index, buffer));

		row.values[2] = PointerGetDatum(cstring_to_text_with_len(name.data, (int) name.length));
		row.nulls[2] = false;
	}
	else if (reason->index != NO_INDEX)
	{
		ItemFilter *visible = session_visible_items(session);

		row.values[1] = call_item_datum(call, reason->index);
		row.nulls[1] = visible != NULL && !filter_test(visible, reason->index);
	}
	call_emit(call, &row);
}

static void
explain_score(Call *call)
{
	Session *session = call->session;
	Scorer *scorer = &session->scorer;
	Id ids[2];
	const Id *user = call_id(call, PARAMETER_USER, &ids[0]);
	NamedItem named = session_item(session, call_id(call, PARAMETER_ITEM, &ids[1]), false);
	Profile *profile = fold_in_user(session, scorer, model_ranker(session->model), user);
	Explanation explanation;

	explain_item(scorer, profile, named.item, named.vector, &explanation);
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
};
