/*
 * skill.c
 *		Whether a model knows anything about held-out rows.
 */
#include "core/eval/skill.h"

#include "core/base/random.h"
#include "core/list/bulk.h"

/* At most so many users are tried, each on so many held-out items or ratings. */
#define TRIED_USERS 1000
#define TRIED_ITEMS 64
#define TRIED_RATINGS 16

/* A list is this long, or a tenth of the items. */
#define LIST_LENGTH 40

/* The other users on whose rows a list is tried. */
#define STRANGERS 4

/* A model that knew less than this share of an item's users has not learnt it. */
#define LEARNT_SHARE 0.2

/* One user's part in a Skill.  NaN stands for what could not be measured. */
typedef struct Marks
{
	double score;
	double lead;
	double habit;
	double error;
} Marks;

typedef struct Exam
{
	const Model *model;
	uint32_t *items;   /* the fold's in the model; NO_INDEX for one that it has not learnt */
	Log history;	   /* over the model's items */
	Matrix attributes; /* over the model's */
	Log test;		   /* hits, over the fold's */
	uint32_t count;
	uint32_t *users;
	Marks *marks;
} Exam;

bool
model_has_task(const Model *model, Task task)
{
	return (task == TASK_LISTS ? model->ranker.prior : model->predictor.prior) != NULL;
}

static uint32_t
list_length(const Model *model)
{
	return MIN(model->items.count / 10 + 1, LIST_LENGTH);
}

static double
mean_of(const Tally *tally)
{
	return tally->count > 0 ? tally->mean : NAN;
}

/* Fills the array with an even sample of a user's held-out items, and returns their number. */
static uint32_t
sample_items(const Exam *exam, uint32_t user, uint32_t items[TRIED_ITEMS])
{
	Events rows = log_events(&exam->test, user);
	uint32_t count = MIN(rows.count, TRIED_ITEMS);

	for (uint32_t k = 0; k < count; k++)
		items[k] = exam->items[rows.items[(uint64_t) k * rows.count / count]];
	return count;
}

static bool
has_item(const Exam *exam, uint32_t user, uint32_t item)
{
	Events history = log_events(&exam->history, user);

	return events_find_target(&history, item) >= 0;
}

/* The share of a user's held-out items that are in the history of an owner. */
static double
share_had(const Exam *exam, uint32_t user, uint32_t owner)
{
	uint32_t items[TRIED_ITEMS];
	uint32_t count = sample_items(exam, user, items);
	double had = 0;

	for (uint32_t k = 0; k < count; k++)
		had += has_item(exam, owner, items[k]);
	return had / count;
}

/*
 * The share in the list of a user's held-out items, of those that are new both
 * to them and to another.  A shift moves each to an arbitrary item.
 */
static double
share_found(const Exam *exam, const ListPage *page, uint32_t user, uint32_t other, uint32_t shift)
{
	uint32_t items[TRIED_ITEMS];
	uint32_t count = sample_items(exam, user, items);
	double wanted = 0;
	double found = 0;

	for (uint32_t k = 0; k < count; k++)
	{
		uint32_t item = items[k];

		if (item != NO_INDEX)
		{
			item = (item + shift) % exam->model->items.count;
			if (exam->model->item_users[item] == 0 || has_item(exam, user, item) ||
				has_item(exam, other, item))
				continue;
		}
		wanted++;
		for (uint32_t place = 0; place < page->count; place++)
			found += page->items[place].item == item;
	}
	return wanted > 0 ? found / wanted : NAN;
}

static void
try_list(void *argument, Scorer *scorer, const UserHistory *history, size_t position)
{
	const Exam *exam = argument;
	uint32_t user = exam->users[position];
	Request request = {.count = list_length(exam->model), .history = *history};
	ListPage page = list_page(scorer, &request);
	Tally leads = {0};
	Tally had = {0};

	for (int draw = 0; draw < STRANGERS; draw++)
	{
		uint64_t bits = random_bits(position, draw);
		uint32_t stranger = exam->users[bits % exam->count];
		uint32_t shift = exam->model->algorithm == ALGORITHM_POPULAR ? (bits >> 32) % MAX_IDS : 0;

		tally_add(&leads, share_found(exam, &page, user, stranger, 0) -
							  share_found(exam, &page, stranger, user, shift));
		tally_add(&had, share_had(exam, stranger, user));
	}
	exam->marks[position] = (Marks){share_found(exam, &page, user, user, 0), mean_of(&leads),
									share_had(exam, user, user) - had.mean, NAN};
	page_free(scorer, &page);
}

static int
sign_of(double difference)
{
	return (difference > 0) - (difference < 0);
}

static void
try_predictions(void *argument, Scorer *scorer, const UserHistory *history, size_t position)
{
	const Exam *exam = argument;
	Events own = log_events(&exam->test, exam->users[position]);
	uint32_t count = MIN(own.count, TRIED_RATINGS);
	Profile *profile = profile_create(scorer, model_predictor(exam->model), history);
	double predictions[TRIED_RATINGS];
	Tally orders = {0};
	Tally errors = {0};

	for (uint32_t a = 0; a < count && profile != NULL; a++)
	{
		float rating = event_value(&own, a);

		predictions[a] = predict_item(scorer, profile, exam->items[own.items[a]]);
		tally_add(&errors, fabs(predictions[a] - rating));
		for (uint32_t b = 0; b < a; b++)
			if (rating != event_value(&own, b))
				tally_add(&orders, sign_of(rating - event_value(&own, b)) *
									   sign_of(predictions[a] - predictions[b]));
	}
	exam->marks[position] = (Marks){mean_of(&orders), mean_of(&orders), NAN, errors.mean};
	profile_free(scorer, profile);
}

/* Both number their items and kinds in canonical order, so the copy is sorted. */
static void
translate_history(Job *job, const Dataset *dataset, Exam *exam)
{
	const Log *log = &dataset->log;
	uint8_t *known = NEW(job, uint8_t, log_size(log));
	Log *history = &exam->history;

	for (uint64_t k = 0; known != NULL && k < log_size(log) && !job_stops_at(job, k); k++)
		known[k] = exam->items[log->items[k]] != NO_INDEX;
	if (log_select(job, log, known, true, history) != JOB_OK)
		return;
	history->n_items = exam->model->items.count;
	for (uint64_t k = 0; k < log_size(history) && !job_stops_at(job, k); k++)
		history->items[k] = exam->items[history->items[k]];
	if (history->kinds != NULL &&
		kinds_translate(job, &dataset->kinds, &exam->model->kinds, history) == JOB_OK)
		log_tidy(job, history);
	attributes_translate(job, &dataset->attributes, &dataset->user_attributes,
						 &exam->model->attributes, &exam->attributes);
}

static void
choose_pairs(Job *job, const Fold *fold, Task task, const uint32_t *item_users, Exam *exam)
{
	bool only_liked = task == TASK_LISTS && fold->holdout.test.feedback != FEEDBACK_EVENTS;
	uint64_t unique = 0;
	uint8_t *asked;
	Log pairs;

	if (log_hits(job, &fold->holdout.test, &pairs) != JOB_OK)
		return;
	for (uint64_t k = 0; k < log_size(&pairs) && !job_stops_at(job, k); k++)
		unique += exam->items[pairs.items[k]] == NO_INDEX && item_users[pairs.items[k]] == 1;

	asked = NEW(job, uint8_t, log_size(&pairs));
	for (uint64_t k = 0; asked != NULL && k < log_size(&pairs) && !job_stops_at(job, k); k++)
		asked[k] = (exam->items[pairs.items[k]] != NO_INDEX || unique > log_size(&pairs) / 2) &&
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

uint32_t *
find_learnt_items(Job *job, const Model *model, const Fold *fold, const uint32_t *item_users)
{
	uint32_t *items = find_ids(job, &fold->dataset.items, &model->items);

	for (uint32_t item = 0; !job_failed(job) && item < fold->dataset.items.count; item++)
		if (items[item] != NO_INDEX &&
			(item_is_cold(model, items[item]) ||
			 model->item_users[items[item]] < LEARNT_SHARE * item_users[item]))
			items[item] = NO_INDEX;
	return items;
}

static Status
exam_begin(Job *job, const Fold *fold, Task task, const uint32_t *item_users, Exam *exam)
{
	exam->items = find_learnt_items(job, exam->model, fold, item_users);
	exam->users = NEW(job, uint32_t, fold->holdout.test.n_users);
	exam->marks = NEW(job, Marks, TRIED_USERS);
	if (job_failed(job))
		return job->status;
	translate_history(job, &fold->dataset, exam);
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
	Skill skill = {.chance = (double) list_length(model) / model->items.count};
	Bulk bulk;

	if (job_failed(job) || exam_begin(job, fold, task, item_users, &exam) != JOB_OK)
		return skill;
	bulk_init(&bulk, job, model, &exam.history, &fold->dataset.users);
	bulk.attributes = exam.attributes;
	bulk_visit(&bulk, exam.users, exam.count, task == TASK_LISTS ? try_list : try_predictions,
			   &exam);
	for (uint32_t k = 0; k < exam.count && !job_failed(job); k++)
	{
		tally_add(&skill.score, exam.marks[k].score);
		tally_add(&skill.lead, exam.marks[k].lead);
		tally_add(&skill.habit, exam.marks[k].habit);
		tally_add(&skill.error, exam.marks[k].error);
	}
	job_release(job, mark);
	return skill;
}
