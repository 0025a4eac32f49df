/*
 * skill.c
 *		Whether a model knows anything about held-out rows.
 */
#include "core/eval/skill.h"

#include "core/math/random.h"
#include "core/score/bulk.h"

#define TRIED_USERS 1000

/* A list is this long, or a tenth of the items. */
#define LIST_LENGTH 40

/* For each user: the others on whose rows the list is tried, and the ratings to order. */
#define STRANGERS 4
#define ORDERINGS 16

typedef struct Exam
{
	const Model *model;
	uint32_t *items; /* the fold's in the model; NO_INDEX for one that it has not learnt */
	Log history;	 /* over the model's items */
	Log test;		 /* pairs, over the fold's */
	uint32_t count;
	uint32_t *users;
	double scores[TRIED_USERS]; /* NaN where nothing could be asked */
	double leads[TRIED_USERS];
	double losses[TRIED_USERS];
} Exam;

bool
model_has_task(const Model *model, Task task)
{
	return (task == TASK_LISTS ? model->ranker.prior : model->predictor.prior) != NULL;
}

/* Of some rows' items that the user lacks, the share in the list.  shift moves them to others. */
static double
share_found(const Exam *exam, const Profile *profile, const Ranked *list, uint32_t length,
			Events rows, uint32_t shift)
{
	double wanted = 0;
	double found = 0;

	for (uint32_t k = 0; k < rows.count; k++)
	{
		uint32_t item = exam->items[rows.items[k]];

		if (item != NO_INDEX)
		{
			item = (item + shift) % exam->model->items.count;
			if (exam->model->item_users[item] == 0 || profile_find(profile, item) >= 0)
				continue;
		}
		wanted++;
		for (uint32_t place = 0; place < length; place++)
			found += list[place].item == item;
	}
	return wanted > 0 ? found / wanted : NAN;
}

static void
try_list(void *argument, Scorer *scorer, const Profile *profile, size_t position, int thread)
{
	Exam *exam = argument;
	Request request = {.count = MIN(exam->model->items.count / 10 + 1, LIST_LENGTH)};
	Ranked list[LIST_LENGTH];
	uint32_t length = rank_items(scorer, profile, &request, list);
	Tally strangers = {0};

	for (int draw = 0; draw < STRANGERS; draw++)
	{
		uint64_t bits = random_bits(position, draw);
		Events rows = log_events(&exam->test, exam->users[bits % exam->count]);
		uint32_t shift = exam->model->algorithm == ALGORITHM_POPULAR ? (bits >> 32) % MAX_IDS : 0;

		tally_add(&strangers, share_found(exam, profile, list, length, rows, shift));
	}
	exam->scores[position] =
		share_found(exam, profile, list, length, log_events(&exam->test, exam->users[position]), 0);
	exam->leads[position] = strangers.count > 0 ? exam->scores[position] - strangers.mean : NAN;
	exam->losses[position] = 1 - exam->scores[position];
}

static int
sign_of(double difference)
{
	return (difference > 0) - (difference < 0);
}

static void
try_predictions(void *argument, Scorer *scorer, const Profile *profile, size_t position, int thread)
{
	Exam *exam = argument;
	Events own = log_events(&exam->test, exam->users[position]);
	Tally orders = {0};
	Tally errors = {0};

	for (int draw = 0; draw < ORDERINGS; draw++)
	{
		uint64_t bits = random_bits(position, draw);
		uint32_t a = (uint32_t) bits % own.count;
		uint32_t b = (bits >> 32) % own.count;
		double first = predict_item(scorer, profile, exam->items[own.items[a]], (Row){0});
		double second = predict_item(scorer, profile, exam->items[own.items[b]], (Row){0});

		tally_add(&errors, fabs(first - own.values[a]));
		if (own.values[a] != own.values[b])
			tally_add(&orders, sign_of(own.values[a] - own.values[b]) * sign_of(first - second));
	}
	exam->scores[position] = exam->leads[position] = orders.count > 0 ? orders.mean : NAN;
	exam->losses[position] = errors.mean;
}

/* Both number their items in canonical order, so the copy is sorted. */
static void
translate_history(Job *job, const Log *log, Exam *exam)
{
	uint8_t *known = NEW(job, uint8_t, log_size(log));
	Log *history = &exam->history;

	for (uint64_t k = 0; known != NULL && k < log_size(log) && !job_stops_at(job, k); k++)
		known[k] = exam->items[log->items[k]] != NO_INDEX;
	if (log_select(job, log, known, true, history) != JOB_OK)
		return;
	history->n_items = exam->model->items.count;
	for (uint64_t k = 0; k < log_size(history) && !job_stops_at(job, k); k++)
		history->items[k] = exam->items[history->items[k]];
}

static void
choose_pairs(Job *job, const Fold *fold, Task task, const uint32_t *item_users, Exam *exam)
{
	bool only_liked = task == TASK_LISTS && fold->holdout.test.feedback != FEEDBACK_EVENTS;
	uint8_t *asked;
	Log pairs;

	if (log_pairs(job, &fold->holdout.test, &pairs) != JOB_OK)
		return;
	asked = NEW(job, uint8_t, log_size(&pairs));
	for (uint64_t k = 0; asked != NULL && k < log_size(&pairs) && !job_stops_at(job, k); k++)
		asked[k] = (exam->items[pairs.items[k]] != NO_INDEX || item_users[pairs.items[k]] == 1) &&
				   (!only_liked || pairs.values[k] >= (float) fold->threshold);
	log_select(job, &pairs, asked, true, &exam->test);
}

/* An even sample of the users who are on both sides. */
static void
choose_users(Exam *exam)
{
	uint32_t count = 0;

	for (uint32_t user = 0; user < exam->test.n_users; user++)
		if (log_events(&exam->test, user).count > 0 && log_events(&exam->history, user).count > 0)
			exam->users[count++] = user;
	exam->count = MIN(count, TRIED_USERS);
	for (uint32_t k = 0; k < exam->count; k++)
		exam->users[k] = exam->users[(uint64_t) k * count / exam->count];
}

static Status
exam_begin(Job *job, const Fold *fold, Task task, const uint32_t *item_users, Exam *exam)
{
	const Model *model = exam->model;

	exam->items = find_ids(job, &fold->dataset.items, &model->items);
	exam->users = NEW(job, uint32_t, fold->holdout.test.n_users);
	if (job_failed(job))
		return job->status;
	for (uint32_t item = 0; item < fold->dataset.items.count; item++)
		if (exam->items[item] != NO_INDEX && model->item_users[exam->items[item]] == 0)
			exam->items[item] = NO_INDEX;

	translate_history(job, &fold->holdout.history, exam);
	choose_pairs(job, fold, task, item_users, exam);
	if (!job_failed(job))
		choose_users(exam);
	return job->status;
}

Skill
measure_skill(Job *job, const Model *model, Task task, const Fold *fold, const uint32_t *item_users)
{
	JobMark mark = job_mark(job);
	Exam exam = {model};
	Skill skill = {0};
	Crowd crowd;

	if (job_failed(job) || exam_begin(job, fold, task, item_users, &exam) != JOB_OK)
		return skill;
	crowd_init(&crowd, job, model, &exam.history, &fold->dataset.users);
	if (task == TASK_LISTS)
		crowd_visit(&crowd, model_ranker(model), exam.users, exam.count, try_list, &exam);
	else
		crowd_visit(&crowd, model_predictor(model), exam.users, exam.count, try_predictions, &exam);
	for (uint32_t k = 0; k < exam.count && !job_failed(job); k++)
	{
		tally_add(&skill.score, exam.scores[k]);
		tally_add(&skill.lead, exam.leads[k]);
		tally_add(&skill.loss, exam.losses[k]);
	}
	job_release(job, mark);
	return skill;
}
