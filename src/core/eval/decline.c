/*
 * decline.c
 *		Whether a new model is clearly worse than the one that it would replace.
 *
 * Where both were validated, their scores can be compared.  But most named
 * algorithms never are, and a model that has learnt every row cannot be judged
 * without a second training.  So the served model first looks at a sample of
 * today's rows, which costs little.  If it has skill on them, or users keep to
 * their habits in them, they are sound.
 *
 * Otherwise either the rows are noise or the world has changed.  Only
 * then is the algorithm trained again, with those rows held out.  The yardstick
 * is the same test on earlier rows, or failing those, chance.
 */
#include "core/eval/decline.h"

#include <string.h>

/* The served model looks at the users of about so many events. */
#define SAMPLED_EVENTS 3e5

/* Fewer users than this say nothing. */
#define LEAST_USERS 50

/* In standard errors: a difference that is likely, one that is real, and one beyond doubt. */
#define LIKELY 2
#define REAL 3
#define CERTAIN 4

/* A figure has fallen if less than this share of it is left. */
#define KEPT_SHARE 0.5

/* Rows that are all new must give a lead of this share of the score, which noise does not. */
#define STRONG_LEAD 0.25

/* Rows are sound if users take so much more of them from their own past than from others'. */
#define STRONG_HABIT 0.1

/* With more pairs than so many times the served model's, most rows are new anyway. */
#define SIMILAR_SIZE 1.5

/* An item has surged with so many times its former share of the events, and a few to spare. */
#define SURGE 5
#define SURGE_SLACK 3

/* Of a window's pairs, where they must also be the history. */
#define SPARED_SHARE 0.5

/* A window needs an earlier one of its size, and rows before both. */
#define GREATEST_WINDOW 0.33

/* How many windows of time to look back for sound rows. */
#define EARLIER_WINDOWS 6

typedef struct Inquiry
{
	Job *job;
	const Succession *succession;
	Task task;
} Inquiry;

static bool
is_lower(const Tally *before, const Tally *after, double errors)
{
	return before->count >= LEAST_USERS && after->count >= LEAST_USERS &&
		   before->mean - after->mean > errors * hypot(tally_error(before), tally_error(after));
}

static bool
has_fallen(const Tally *before, const Tally *after, double errors)
{
	return after->mean < KEPT_SHARE * before->mean && is_lower(before, after, errors);
}

static bool
is_positive(const Tally *tally)
{
	return tally->count >= LEAST_USERS && tally->mean > REAL * tally_error(tally);
}

static bool
has_lead(const Skill *skill)
{
	return is_positive(&skill->lead);
}

static bool
lacks_lead(const Skill *skill)
{
	return skill->lead.count >= LEAST_USERS && !has_lead(skill);
}

/* Habits vouch for rows in which the model has no lead, unless the items have changed places. */
static bool
shows_habit(const Skill *skill, double least)
{
	return is_positive(&skill->habit) && skill->habit.mean > least &&
		   KEPT_SHARE * skill->score.mean > skill->chance;
}

/* Shuffled rows still score what popularity does, so the loss of the lead also counts. */
static bool
is_worse(const Skill *before, const Skill *after, double errors)
{
	return has_fallen(&before->score, &after->score, errors) ||
		   (lacks_lead(after) && has_fallen(&before->lead, &after->lead, errors) &&
			is_lower(&before->score, &after->score, LIKELY));
}

static bool
has_outgrown(const Succession *succession)
{
	return (double) succession->model->n_pairs >
		   SIMILAR_SIZE * (double) succession->served->n_pairs;
}

static Skill
skill_of(const Inquiry *inquiry, const Model *model, const Fold *fold)
{
	Skill skill = measure_skill(inquiry->job, model, inquiry->task, fold,
								inquiry->succession->model->item_users);

	job_trace(inquiry->job,
			  "skill of %s on fold %u of %.3f: %.4f, lead %.4f +- %.4f, habit %.3f, %.0f users",
			  model == inquiry->succession->served ? "the served model" :
			  model == inquiry->succession->model  ? "the new model" :
													 "a refit",
			  fold->split.fold, fold->split.fraction, skill.score.mean, skill.lead.mean,
			  tally_error(&skill.lead), skill.habit.mean, skill.lead.count);
	return skill;
}

/* The skill of the algorithm on a fold's held-out rows, when it is trained on all users' others. */
static Skill
refitted_skill(const Inquiry *inquiry, Fold fold)
{
	Job *job = inquiry->job;
	const Succession *succession = inquiry->succession;
	JobMark mark = job_mark(job);
	Skill skill = {0};
	Model model;

	if (fold.split.kind == SPLIT_RANDOM)
		fold.split.tested *= fold.split.sampled;
	fold.split.sampled = 1;
	if (fold_fill(job, succession->dataset, &fold) == JOB_OK && fold.answers.count > 0 &&
		fit_model(job, &fold.dataset, succession->model->algorithm, succession->options, &model) ==
			JOB_OK)
		skill = skill_of(inquiry, &model, &fold);
	job_release(job, mark);
	return skill;
}

/* Moves a fold by time back to the first window in which the served model does better. */
static bool
find_sound_window(const Inquiry *inquiry, const Skill *latest, Fold *fold)
{
	Job *job = inquiry->job;
	bool habits_hold = is_positive(&latest->habit); /* users may have had all that suits them */

	while (fold->split.kind == SPLIT_TIME && fold->split.fold++ < EARLIER_WINDOWS)
	{
		JobMark mark = job_mark(job);
		Skill skill;

		fold_fill(job, inquiry->succession->dataset, fold);
		skill = skill_of(inquiry, inquiry->succession->served, fold);
		job_release(job, mark);

		habits_hold &= latest->habit.mean >= skill.habit.mean;

		/* The model flatters rows that it has learnt; habits, where there are any, do not. */
		if (is_worse(&skill, latest, REAL) && !habits_hold &&
			!shows_habit(latest, KEPT_SHARE * skill.habit.mean))
			return true;
	}
	return false;
}

/* The first sound window may be partly spoilt, so the one before it is tried as well. */
static Decline
examine_latest_rows(const Inquiry *inquiry, const Fold *fold, Fold earlier)
{
	Decline decline = {DECLINE_NONE, inquiry->task};
	Skill after = refitted_skill(inquiry, *fold);

	for (int step = 0; step < 2 && decline.kind == DECLINE_NONE; step++, earlier.split.fold++)
	{
		Skill before = refitted_skill(inquiry, earlier);

		if (is_worse(&before, &after, CERTAIN))
			decline = (Decline){DECLINE_LATEST_ROWS, inquiry->task, before.score.mean,
								after.score.mean, fold->split.fraction * earlier.split.fold};
	}
	return decline;
}

/*
 * Data that never held anything to learn are no decline.  But both models do
 * alike on random pairs if the rows are mostly the same, so if the new one does
 * better, they are others.
 */
static Decline
examine_all_rows(const Inquiry *inquiry, Fold fold)
{
	const Succession *succession = inquiry->succession;
	Decline none = {DECLINE_NONE};
	Skill served;
	Skill learnt;
	Skill after;

	if (has_outgrown(succession))
		return none;
	fold.split.kind = SPLIT_RANDOM;
	fold_fill(inquiry->job, succession->dataset, &fold);
	served = skill_of(inquiry, succession->served, &fold);
	if (!lacks_lead(&served))
		return none;
	learnt = skill_of(inquiry, succession->model, &fold);
	if (!has_fallen(&learnt.lead, &served.lead, LIKELY) &&
		!is_lower(&served.error, &learnt.error, LIKELY))
		return none;

	after = refitted_skill(inquiry, fold);
	if (after.lead.count < LEAST_USERS ||
		(has_lead(&after) && after.lead.mean > STRONG_LEAD * after.score.mean))
		return none;
	return (Decline){DECLINE_ALL_ROWS, inquiry->task, after.score.mean - after.lead.mean,
					 after.score.mean};
}

/* New settings may be so bad that a model has no lead even on rows that it has learnt. */
static Decline
examine_model(const Inquiry *inquiry, const Fold *fold, const Skill *served)
{
	const Model *model = inquiry->succession->model;
	const Model *old = inquiry->succession->served;
	Skill learnt;

	if (has_outgrown(inquiry->succession) ||
		(model->settings_length == old->settings_length &&
		 memcmp(model->settings, old->settings, old->settings_length) == 0))
		return (Decline){DECLINE_NONE};
	learnt = skill_of(inquiry, model, fold);
	if (lacks_lead(&learnt) && has_fallen(&served->score, &learnt.score, CERTAIN))
		return (Decline){DECLINE_MODEL, inquiry->task, served->score.mean, learnt.score.mean};
	return (Decline){DECLINE_NONE};
}

/* whole says that the fold is validation's own, which alone stands for all the rows. */
static Decline
examine_task(const Inquiry *inquiry, const Fold *fold, bool whole)
{
	const Succession *succession = inquiry->succession;
	Skill served = skill_of(inquiry, succession->served, fold);
	Fold earlier = *fold;

	if (has_lead(&served) && whole && succession->served_ndcg.count == 0)
		return examine_model(inquiry, fold, &served);
	if (!lacks_lead(&served) || shows_habit(&served, STRONG_HABIT))
		return (Decline){DECLINE_NONE};
	if (find_sound_window(inquiry, &served, &earlier))
		return examine_latest_rows(inquiry, fold, earlier);
	return whole ? examine_all_rows(inquiry, *fold) : (Decline){DECLINE_NONE};
}

static Decline
examine_fold(Job *job, const Succession *succession, const Fold *fold, bool whole)
{
	Decline decline = {DECLINE_NONE};

	for (Task task = 0; task < N_TASKS && decline.kind == DECLINE_NONE; task++)
		if (model_has_task(succession->model, task))
			decline = examine_task(&(Inquiry){job, succession, task}, fold, whole);
	return decline;
}

/* The share of the right answers whose items have not surged, nor come since the served model. */
static double
share_foreseeable(Job *job, const Succession *succession, const Fold *fold)
{
	const Log *history = &fold->holdout.history;
	const Log *test = &fold->holdout.test;
	const Matrix *answers = &fold->answers.items;
	uint32_t *learnt =
		find_learnt_items(job, succession->served, fold, succession->model->item_users);
	double *room = NEW_ZERO(job, double, history->n_items); /* for more events without a surge */
	double count = 0;

	if (room == NULL)
		return 0;
	for (uint64_t k = 0; k < log_size(history); k++)
		room[history->items[k]] += SURGE * (double) log_size(test) / (double) log_size(history) +
								   (room[history->items[k]] == 0 ? SURGE_SLACK : 0);
	for (uint64_t k = 0; k < log_size(test); k++)
		room[test->items[k]]--;
	for (uint64_t k = 0; k < answers->starts[fold->answers.count]; k++)
		count += (fold->split.kind != SPLIT_TIME || learnt[answers->columns[k]] != NO_INDEX) &&
				 room[answers->columns[k]] >= 0;
	return count / MAX((double) answers->starts[fold->answers.count], 1);
}

/*
 * No model can foresee a new range or a sale, and any finds fewer items among
 * more.  So less is expected in those cases.
 */
static Decline
compare_validations(Job *job, const Succession *succession, const Fold *fold)
{
	const Contest *before = &succession->served_ndcg;
	const Contest *after = &succession->ndcg;
	bool comparable = MIN(before->count, after->count) >= LEAST_USERS &&
					  succession->model->algorithm != ALGORITHM_POPULAR;
	double foreseeable =
		comparable || succession->now_loses ? share_foreseeable(job, succession, fold) : 0;
	double growth = (double) succession->model->items.count / succession->served->items.count;
	double expected = before->score * foreseeable / sqrt(MAX(growth, 1));

	if (succession->now_loses && (fold->split.kind != SPLIT_TIME || foreseeable > KEPT_SHARE))
		return (Decline){DECLINE_POPULARITY};
	if (comparable && after->score < KEPT_SHARE * expected &&
		expected - after->score > CERTAIN * hypot(before->error, after->error))
		return (Decline){DECLINE_VALIDATION, TASK_LISTS, before->score, after->score};
	return (Decline){DECLINE_NONE};
}

/* The share of the events that have come since the served model's latest. */
static double
share_since(Job *job, const Succession *succession)
{
	const Log *log = &succession->dataset->log;
	uint64_t count = 0;

	for (uint64_t k = 0; k < log_size(log) && !job_stops_at(job, k); k++)
		count += log->times[k] > succession->served->weighting.reference_time &&
				 log->times[k] <= succession->model->weighting.reference_time;
	return (double) count / (double) log_size(log);
}

static Decline
examine_window(Job *job, const Succession *succession, Fold fold, double fraction)
{
	JobMark mark = job_mark(job);
	Decline decline = {DECLINE_NONE};

	/* Where few users return, the rest of their latest rows must be their history. */
	fold.split.spared = fold.split.kind == SPLIT_TIME ? 0 : SPARED_SHARE;
	fold.split.kind = SPLIT_TIME;
	fold.split.fraction = fraction;
	fold.split.tested = 1;
	if (fold_fill(job, succession->dataset, &fold) == JOB_OK)
		decline = examine_fold(job, succession, &fold, false);
	job_release(job, mark);
	return decline;
}

Decline
find_decline(Job *job, const Succession *succession)
{
	JobMark mark = job_mark(job);
	Decline decline = {DECLINE_NONE};
	double share;
	Fold fold;

	job_progress(job, "checking", 0, 0);
	if (fold_first(job, succession->dataset, succession->options, SAMPLED_EVENTS, &fold) != JOB_OK)
		return decline;
	decline = compare_validations(job, succession, &fold);
	if (decline.kind == DECLINE_NONE)
		decline = examine_fold(job, succession, &fold, true);
	job_release(job, mark);
	if (decline.kind != DECLINE_NONE || succession->dataset->log.times == NULL)
		return decline;

	if (fold.split.kind != SPLIT_TIME)
		decline = examine_window(job, succession, fold, TIME_FRACTION);

	/* A few bad rows would pass among the sound ones, and many would vouch for each other. */
	share = share_since(job, succession);
	if (decline.kind == DECLINE_NONE && share > 0 && share < GREATEST_WINDOW)
		decline = examine_window(job, succession, fold, share);
	return decline;
}
