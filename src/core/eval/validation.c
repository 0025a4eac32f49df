/*
 * validation.c
 *		Sets a model against popularity on one fold.
 *
 * Both are measured on the same users and pairs, so the standard error is that
 * of the paired differences, which is far smaller than either's own.
 */
#include "core/eval/fold.h"
#include "core/train/network.h"

/* The lengths of the short histories. */
static const uint32_t lengths[] = {1, 2, 3};

typedef struct Scoring
{
	const Answers *answers;
	const Network *members;
	double *scores;
} Scoring;

static void
score_list(void *argument, Scorer *scorer, const UserHistory *history, size_t position)
{
	const Scoring *work = argument;
	const Answers *answers = work->answers;
	Request request = {
		VALIDATION_CUTOFF,
		.history = *history,
		.include_seen = answers->include_seen,
		.network =
			work->members != NULL ? &work->members[user_group(answers->users[position])] : NULL,
	};
	ListPage page = list_page(scorer, &request);
	Hits hits = answers_mark(answers, position, page.items, page.count);

	work->scores[position] =
		hits_metric(&hits, METRIC_NDCG, answers->relevant[position], VALIDATION_CUTOFF);
	page_free(scorer, &page);
}

double *
list_scores(Job *job, const Model *model, const Answers *answers, const Network *members)
{
	Scoring work = {answers, members, NEW(job, double, answers->count)};
	JobMark mark = job_mark(job);
	Bulk bulk;

	answers_bulk(job, model, answers, &bulk);
	bulk_visit(&bulk, answers->users, answers->count, score_list, &work);
	job_release(job, mark);
	return work.scores;
}

static double *
squared_errors(Job *job, const Fold *fold, const Model *model)
{
	double *errors = prediction_errors(job, model, &fold->holdout);

	for (uint64_t k = 0; k < log_size(&fold->holdout.test) && !job_stops_at(job, k); k++)
		errors[k] *= errors[k];
	return errors;
}

static Contest
hold_contest(Job *job, const double *scores, const double *popular_scores, size_t count)
{
	Tally own = {0};
	Tally popular = {0};
	Tally lead = {0};

	for (size_t k = 0; !job_failed(job) && k < count && !job_stops_at(job, k); k++)
	{
		tally_add(&own, scores[k]);
		tally_add(&popular, popular_scores[k]);
		tally_add(&lead, scores[k] - popular_scores[k]);
	}
	return (Contest){(uint64_t) own.count, own.mean, popular.mean, tally_error(&lead)};
}

/* sqrt(a) - sqrt(b) = (a - b) / (sqrt(a) + sqrt(b)) */
static Contest
take_roots(Contest squares)
{
	Contest roots = {squares.count, sqrt(squares.score), sqrt(squares.popularity), 0};

	if (squares.error > 0)
		roots.error = squares.error / (roots.score + roots.popularity);
	return roots;
}

static Contest
contest_lists(Job *job, const Model *model, const Network *members, const Model *popular,
			  const Answers *answers)
{
	return hold_contest(job, list_scores(job, model, answers, members),
						list_scores(job, popular, answers, NULL), answers->count);
}

Status
fold_validate(Job *job, const Fold *fold, const Model *model, const Network *members,
			  Validation *validation)
{
	JobMark mark = job_mark(job);
	Dataset plain = fold->dataset;
	Options options;
	Model popular;
	Answers whole;
	Answers brief;

	/* The yardstick is the same list for everybody. */
	plain.attributes = (Attributes){0};
	plain.user_attributes = (Matrix){0};
	options_init(&options);
	options.relevant = fold->threshold;
	if (fit_model(job, &plain, ALGORITHM_POPULAR, &options, &popular) != JOB_OK ||
		answers_sample(job, &fold->answers, JUDGED_USERS, &whole) != JOB_OK ||
		fold_shorten(job, fold, &(Shortening){lengths, LENGTH_OF(lengths)}, JUDGED_USERS / 2,
					 &brief) != JOB_OK)
		return job->status;

	validation->split = fold->stepwise				   ? "next" :
						fold->split.kind == SPLIT_TIME ? "time" :
														 "random";
	validation->ndcg = contest_lists(job, model, members, &popular, &whole);
	if (brief.count >= LEAST_JUDGED_USERS)
		validation->short_ndcg = contest_lists(job, model, members, &popular, &brief);
	if (model->feedback != FEEDBACK_EVENTS &&
		(model->algorithm == ALGORITHM_AUTO ||
		 algorithms[model->algorithm].train_predictor != NULL))
		validation->rmse = take_roots(hold_contest(job, squared_errors(job, fold, model),
												   squared_errors(job, fold, &popular),
												   log_size(&fold->holdout.test)));
	job_release(job, mark);
	return job->status;
}

Status
validate_algorithm(Job *job, const Dataset *dataset, AlgorithmId algorithm, const Options *options,
				   Validation *validation)
{
	JobMark mark = job_mark(job);
	Fold fold;
	Model model;

	job_progress(job, "validating", 0, 0);
	if (validation_fold(job, dataset, options, &fold) == JOB_OK &&
		fold.answers.count >= LEAST_JUDGED_USERS &&
		fit_model(job, &fold.dataset, algorithm, options, &model) == JOB_OK)
		fold_validate(job, &fold, &model, NULL, validation);
	job_release(job, mark);
	return job->status;
}
