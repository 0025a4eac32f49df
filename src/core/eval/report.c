/*
 * report.c
 *		The verdict of a validation, as a sign and in words.
 */
#include <math.h>
#include <stdio.h>

#include "core/eval/validation.h"

/* A difference of this many standard errors is more than noise. */
#define CLEAR_MARGIN 2

/* Above 0 if the score is clearly higher than popularity's, below if lower. */
static int
contest_sign(const Contest *contest)
{
	double lead = contest->score - contest->popularity;

	if (contest->count < 2 || fabs(lead) <= CLEAR_MARGIN * contest->error)
		return 0;
	return lead > 0 ? 1 : -1;
}

/* A rating model is for its predictions, whereas auto is first for its lists. */
static int
verdict(const Validation *validation)
{
	if (validation->rmse.count > 0 &&
		(validation->chosen[0] == '\0' || validation->ndcg.count == 0))
		return -contest_sign(&validation->rmse);
	return contest_sign(&validation->ndcg);
}

bool
validation_has_metrics(const Validation *validation)
{
	return validation->ndcg.count > 0 || validation->rmse.count > 0;
}

bool
validation_wins(const Validation *validation)
{
	return verdict(validation) > 0;
}

bool
validation_loses(const Validation *validation)
{
	return verdict(validation) < 0 || contest_sign(&validation->rmse) > 0;
}

const char *
validation_summary(const Validation *validation, char summary[SUMMARY_SIZE])
{
	static const char *const verdicts[] = {"loses to", "does not clearly beat", "beats"};
	const Contest *ndcg = &validation->ndcg;
	const Contest *rmse = &validation->rmse;
	char choice[sizeof(validation->chosen) + 16] = "the model";
	char lists[64] = "";
	char predictions[64] = "";

	if (validation->chosen[0] == '\0' && !validation_has_metrics(validation))
		return NULL;
	if (validation->chosen[0] != '\0')
		snprintf(choice, sizeof(choice), validation->searched ? "chose %s, which" : "%s",
				 validation->chosen);
	if (ndcg->count > 0)
		snprintf(lists, sizeof(lists), "nDCG@10 %.3f against %.3f%s", ndcg->score, ndcg->popularity,
				 rmse->count > 0 ? ", " : "");
	if (rmse->count > 0)
		snprintf(predictions, sizeof(predictions), "RMSE %.3f against %.3f", rmse->score,
				 rmse->popularity);

	if (validation_has_metrics(validation))
		snprintf(summary, SUMMARY_SIZE, "%s %s popularity on held-out rows: %s%s", choice,
				 verdicts[verdict(validation) + 1], lists, predictions);
	else
		snprintf(summary, SUMMARY_SIZE, "the data are too small to tune or validate on; using %s",
				 validation->chosen);
	return summary;
}
