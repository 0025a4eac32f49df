/*
 * novelty.c
 *		How far auto lets new items into its lists.
 *
 * A new item gets the benefit of the doubt, since it must be shown to be learnt.  But in some
 * catalogues most are further codes for what is there already, and hardly sell.  So the novelty
 * is the highest that does not clearly lose on held-out rows.
 */
#include "core/tune/novelty.h"

/* A loss is clear from this share of the score, and from so many standard errors. */
#define CLEAR_LOSS 0.02
#define CLEAR_ERRORS 2

static const double novelties[] = {1, 0.3, 0.1, 0.03, 0.01};

static double *
scores_under(Job *job, Model *model, const Answers *answers, const Network *members, double novelty)
{
	model->analogues.novelty = (float) novelty;
	return list_scores(job, model, answers, members);
}

double
choose_novelty(Job *job, const Fold *fold, Model *model, const Network *members)
{
	const double *least = &novelties[LENGTH_OF(novelties) - 1];
	const double *novelty = novelties;
	JobMark mark = job_mark(job);
	const double *without;
	Answers answers;

	if (answers_sample(job, &fold->answers, JUDGED_USERS / 2, &answers) != JOB_OK)
		return *novelty;
	without = scores_under(job, model, &answers, members, *least);
	for (; novelty < least && !job_failed(job); novelty++)
	{
		const double *scores = scores_under(job, model, &answers, members, *novelty);
		Tally score = {0};
		Tally loss = {0};

		for (uint32_t k = 0; k < answers.count && !job_failed(job); k++)
		{
			tally_add(&score, without[k]);
			tally_add(&loss, without[k] - scores[k]);
		}
		job_trace(job, "novelty %g loses %.4f of %.4f", *novelty, loss.mean, score.mean);
		if (loss.mean <= fmax(CLEAR_LOSS * score.mean, CLEAR_ERRORS * tally_error(&loss)))
			break;
	}
	job_release(job, mark);
	model->analogues.novelty = (float) *novelty;
	return *novelty;
}
