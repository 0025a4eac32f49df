/*
 * pure_svd.c
 *		The algorithm pure_svd: a truncated SVD of the matrix of strengths.
 *
 * With X approximated by U S V', a history x scores the items x V V'.  So the
 * rows of V are the item vectors, and a user folds in by projection.
 */
#include "core/math/svd.h"
#include "core/train/trainers.h"

#define LEAST_DEFAULT_FACTORS 2
#define GREATEST_DEFAULT_FACTORS 128

/*
 * The rank is all that regularises: at full rank V V' is the identity, and
 * recommends nothing new.  It grows with the evidence, and stays well below the
 * effective number of items, which is 1 / the sum of their squared shares.
 */
static double
default_factors(const Model *model)
{
	double pairs = (double) model->n_pairs;
	double squares = item_users_squared(model);
	double rank = MIN(sqrt(pairs), MIN(model->n_users, pairs * pairs / squares)) / 12;

	return round(MIN(MAX(rank, LEAST_DEFAULT_FACTORS), GREATEST_DEFAULT_FACTORS));
}

Status
train_pure_svd(Training *training)
{
	Job *job = training->job;
	Matrix strengths;
	SvdRequest request;
	Svd svd;

	job_progress(job, "decomposing", 0, 0);
	if (log_to_strengths(job, &training->dataset->log, &training->model->weighting, &strengths) !=
		JOB_OK)
		return job->status;
	request = (SvdRequest){
		.rank = (uint32_t) RECORD_SETTING(training, factors, default_factors(training->model)),
		.oversampling = SVD_OVERSAMPLING,
		.iterations = (uint32_t) RECORD_SETTING(training, iterations, SVD_ITERATIONS),
		.seed = training_seed(training),
	};
	if (svd_truncated(job, &strengths, NULL, request, &svd) != JOB_OK)
		return job->status;

	estimator_add(&training->model->ranker, FORM_FACTORS)->factors =
		(Factors){.fold_in = FOLD_IN_PROJECTION, .rank = request.rank, .vectors = svd.right};
	svd.right = NULL;
	svd_free(job, &svd);
	matrix_free(job, &strengths);
	return job->status;
}
