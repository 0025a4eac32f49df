/*
 * validation.c
 *		Sets a model against popularity on one fold.
 *
 * Both are measured on the same users and pairs, so the standard error is that
 * of the paired differences, which is far smaller than either's own.
 */
#include "core/eval/fold.h"

typedef struct Scoring
{
	const Answers *answers;
	double *scores;
} Scoring;

static void
score_list(void *argument, const ListPage *page, size_t position)
{
	const Scoring *work = argument;
	Hits hits = answers_mark(work->answers, position, page->items, page->count);

	work->scores[position] =
		hits_metric(&hits, METRIC_NDCG, work->answers->relevant[position], VALIDATION_CUTOFF);
}

static double *
list_scores(Job *job, const Fold *fold, const Model *model)
{
	Scoring work = {&fold->answers, NEW(job, double, fold->answers.count)};

	visit_lists(job, model, &fold->holdout, &fold->answers, VALIDATION_CUTOFF, score_list, &work);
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

Status
fold_validate(Job *job, const Fold *fold, const Model *ranker, const Model *predictor,
			  Validation *validation)
{
	JobMark mark = job_mark(job);
	Options options;
	Model popular;

	options_init(&options);
	options.relevant = fold->threshold;
	if (fit_model(job, &fold->dataset, ALGORITHM_POPULAR, &options, &popular) != JOB_OK)
		return job->status;

	validation->by_time = fold->split.kind == SPLIT_TIME;
	if (ranker != NULL)
		validation->ndcg = hold_contest(job, list_scores(job, fold, ranker),
										list_scores(job, fold, &popular), fold->answers.count);
	if (predictor != NULL)
		validation->rmse = take_roots(hold_contest(job, squared_errors(job, fold, predictor),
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
	bool predicts = dataset->log.feedback != FEEDBACK_EVENTS &&
					(algorithm == ALGORITHM_AUTO || algorithms[algorithm].train_predictor != NULL);
	Fold fold;
	Model model;

	job_progress(job, "validating", 0, 0);
	if (fold_first(job, dataset, options, INFINITY, &fold) == JOB_OK &&
		fold.answers.count >= LEAST_JUDGED_USERS &&
		fit_model(job, &fold.dataset, algorithm, options, &model) == JOB_OK)
		fold_validate(job, &fold, &model, predicts ? &model : NULL, validation);
	job_release(job, mark);
	return job->status;
}
