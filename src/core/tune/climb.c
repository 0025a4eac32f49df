/*
 * climb.c
 *		Coordinate ascent that does not chase noise.
 *
 * An option walks along its values, away from the best one, for as long as the
 * score rises.  A value replaces the best only if the same users gain by it, by
 * a margin measured in standard errors: on little data most options then keep
 * their defaults, and content stays off unless it clearly helps.
 */
#include "core/tune/study.h"

/* A smaller relative rise is not worth another fit in the same direction. */
#define LEAST_RISE 0.003

static size_t
count_gains(const Study *study)
{
	size_t count = 0;

	for (int i = 0; i < study->n_folds; i++)
		count += study->fits[i].fold.answers.count;
	return count;
}

double
study_score(const Study *study)
{
	size_t count = count_gains(study);
	Tally tally = {0};

	for (size_t k = 0; k < count && !job_failed(study->job); k++)
		tally_add(&tally, study->best_gains[k]);
	return tally.mean;
}

void
study_enter(Study *study, Family family)
{
	study->family = family;
	study_try(study, &study->best, false, study->best_gains);
	job_trace(study->job, "%s scores %.4f", families[family].name, study_score(study));
}

static void
accept(Study *study, const Options *options, bool refitted)
{
	double *gains = study->best_gains;

	study->best = *options;
	study->best_gains = study->gains;
	study->gains = gains;
	for (int i = 0; refitted && i < study->n_folds; i++)
	{
		FoldFit *fit = &study->fits[i];

		estimator_free_signals(study->job, &fit->parts[study->family]);
		fit->parts[study->family] = fit->candidate;
		fit->candidate = (Estimator){0};
	}
}

static const char *
option_name(size_t offset)
{
	const OptionSpec *spec = option_specs;

	while (spec->offset != offset)
		spec++;
	return spec->name;
}

/* Returns the value's score, or -1 if it cannot be afforded. */
static double
try_value(Study *study, const Knob *knob, double value)
{
	size_t count = count_gains(study);
	Options options = study->best;
	Tally lead = {0};
	double score;

	option_put(&options, knob->option, value);
	if (study->spent + (knob->refits ? fit_cost(study, study->family, &options) : 0) >
		study->allowed)
		return -1;
	if (knob->refits)
		study_fit(study, study->family, &options, true);
	study_try(study, &options, knob->refits, study->gains);
	if (job_progress(study->job, "searching", ++study->trials, 0) != JOB_OK)
		return -1;

	for (size_t k = 0; k < count; k++)
		tally_add(&lead, study->gains[k] - study->best_gains[k]);
	score = study_score(study) + lead.mean;
	job_trace(study->job, "%s %g scores %.4f, a gain of %.4f with standard error %.4f",
			  option_name(knob->option), value, score, lead.mean, tally_error(&lead));
	if (lead.mean > fmax(knob->margin.errors * tally_error(&lead), knob->margin.share * score))
		accept(study, &options, knob->refits);
	return score;
}

void
study_climb(Study *study, const Knob *knob)
{
	double present = option_get(&study->best, knob->option);
	double start_score = study_score(study);
	int count = 0;
	int start = 0;

	if (option_is_set(option_get(study->given, knob->option)))
		return;
	for (; !isnan(knob->values[count]); count++)
		if (fabs(knob->values[count] - present) < fabs(knob->values[start] - present))
			start = count;

	for (int step = 1; step >= -1 && option_get(&study->best, knob->option) == present; step -= 2)
	{
		double previous = start_score;

		for (int i = start + step; i >= 0 && i < count; i += step)
		{
			double score = try_value(study, knob, knob->values[i]);

			if (score <= previous * (knob->refits ? 1 + LEAST_RISE : 1))
				break;
			previous = score;
		}
	}
}
