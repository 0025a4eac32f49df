/*
 * second_stage.c
 *		Learns auto's second stage on a fold, and tries it there.
 *
 * The first stage is fitted without the held-out rows, so its signals are as good on
 * those as they will be on tomorrow's.  The network learns from every kind of request
 * that it will serve: whole histories, those with include_seen, short ones, and baskets.
 */
#include "core/tune/second_stage.h"

#include "core/train/trainers.h"
#include "core/tune/examples.h"
#include "core/tune/novelty.h"

/* The most questions of whole histories, and of short ones. */
#define WHOLE_QUESTIONS 32000
#define SHORT_QUESTIONS 5000

/* A fold with few users is drawn on several times, and a small log gives several folds. */
#define MOST_DRAWS 8
#define REDRAWS 3
#define MOST_FOLDS 4
#define ENOUGH_USERS 3000
#define MOST_REFITTED_EVENTS 1e6

/* The share of the memory that is left which examples may take. */
#define MEMORY_SHARE 0.5

/* With less left than this, too few fit for a network that was not asked for to win. */
#define LEAST_MEMORY ((size_t) 24 << 20)

/* Repeats are worth learning from this share of the events. */
#define LEAST_REPEATS 0.01

/* In standard errors: what the network must gain in all, and may lose on any one kind. */
#define LEAST_LEAD 1
#define GREATEST_LAG 3

static const uint32_t lengths[] = {1, 2, 3, 1, 5, 10, 20};

typedef struct Course
{
	Job *job;
	int n_folds;
	Fold folds[MOST_FOLDS];
	Model models[MOST_FOLDS];
	Decoys decoys[MOST_FOLDS];

	size_t n_lessons;
	Lesson lessons[MOST_FOLDS * (2 + MOST_DRAWS)];

	const Example *examples; /* of each lesson in turn */
	Network members[MEMBERS];
} Course;

static Answers *
add_lesson(Course *course, const Model *model, LessonKind kind)
{
	course->lessons[course->n_lessons] =
		(Lesson){model, &course->decoys[model - course->models], kind};
	return &course->lessons[course->n_lessons++].answers;
}

/* Lists with include_seen hold mostly other items, and so teach the rest as well. */
static void
add_whole_histories(Course *course, const Fold *fold, const Model *model, uint32_t most)
{
	Job *job = course->job;
	bool repeats =
		model->feedback == FEEDBACK_EVENTS &&
		(double) log_size(&fold->dataset.log) > (1 + LEAST_REPEATS) * (double) model->n_pairs;
	Answers all;

	answers_sample(job, &fold->answers, repeats ? most / 4 : most,
				   add_lesson(course, model, LESSON_WHOLE));
	if (repeats && fold_answers(job, fold, true, &all) == JOB_OK)
		answers_sample(job, &all, most, add_lesson(course, model, LESSON_WITH_SEEN));
}

/*
 * With order, every other draw is of baskets.  Few users at random are drawn on for more,
 * since that is cheap, and a handful of hits says little.
 */
static void
add_short_histories(Course *course, const Fold *fold, const Model *model, uint32_t most)
{
	uint32_t wanted =
		fold->split.kind == SPLIT_RANDOM && fold->answers.count < most ? REDRAWS * most : most;
	uint32_t asked = 0;

	for (uint32_t draw = 0; draw < MOST_DRAWS && asked < wanted && !job_failed(course->job); draw++)
	{
		Answers *answers = add_lesson(course, model, LESSON_SHORT);

		fold_shorten(course->job, fold, &(Shortening){lengths, LENGTH_OF(lengths), draw},
					 fold->stepwise ? most / 2 + 1 : most, answers);
		answers->unordered = fold->stepwise && draw % 2 == 0;
		asked += answers->count;
	}
}

/* A model takes about as much as the first did, for which there was room. */
static void
add_folds(Course *course, const Training *training, size_t model_size)
{
	Job *job = course->job;
	double events = (double) log_size(&training->dataset->log);
	uint32_t users = course->folds[0].answers.count;

	while (!course->folds[0].stepwise && course->n_folds < MOST_FOLDS && users < ENOUGH_USERS &&
		   (course->n_folds + 1) * events < MOST_REFITTED_EVENTS &&
		   job_available(job) / 8 > model_size)
	{
		Fold *fold = &course->folds[course->n_folds];

		if (fold_next(job, training->dataset, fold - 1, fold) != JOB_OK ||
			fold->answers.count < LEAST_JUDGED_USERS ||
			fit_on_part(training, &fold->dataset, &course->models[course->n_folds]) != JOB_OK)
			return;
		users += fold->answers.count;
		course->n_folds++;
	}
}

static Status
learn_members(Course *course, Settings *settings, double pace)
{
	Job *job = course->job;
	double affordable = MEMORY_SHARE * (double) job_available(job) / EXAMPLE_SIZE;
	double share =
		MIN(affordable / (WHOLE_QUESTIONS + REDRAWS * SHORT_QUESTIONS), 1) / course->n_folds;
	size_t count;

	job_progress(job, "gathering lists", 0, 0);
	for (int i = 0; i < course->n_folds; i++)
	{
		const Fold *fold = &course->folds[i];
		Model *model = &course->models[i];

		if (job_failed(job) ||
			fit_traits(&(Training){job, &fold->dataset, settings, model}, pace) != JOB_OK ||
			examples_decoys(job, model, &course->decoys[i]) != JOB_OK)
			return job->status;
		add_whole_histories(course, fold, model, (uint32_t) (share * WHOLE_QUESTIONS));
		add_short_histories(course, fold, model, (uint32_t) (share * SHORT_QUESTIONS) + 1);
	}
	course->examples =
		examples_gather(job, course->lessons, course->n_lessons, course->members, &count);
	if (course->examples == NULL)
		return job->status;
	for (int member = 1; member < MEMBERS; member++)
		course->members[member] = course->members[0];
	return members_learn(job, course->examples, count,
						 (uint64_t) option_value(settings->used.seed, 0), course->members);
}

/* Each user is judged by the member that did not learn from them. */
static bool
members_win(const Course *course)
{
	static const char *const names[] = {"whole histories", "include_seen", "short histories"};
	const Example *example = course->examples;
	Tally leads[LESSON_KINDS] = {0};
	bool never_lags = true;
	Tally all = {0};

	for (const Lesson *lesson = course->lessons; lesson < course->lessons + course->n_lessons;
		 lesson++)
		for (uint32_t k = 0; k < lesson->answers.count && job_poll(course->job) == JOB_OK;
			 k++, example++)
		{
			double lead = example_score(example, &course->members[example->group]) -
						  example_score(example, NULL);

			tally_add(&leads[lesson->kind], lead);
			tally_add(&all, lead);
		}
	for (LessonKind kind = 0; kind < LESSON_KINDS; kind++)
		if (leads[kind].count > 1)
		{
			job_trace(course->job, "the second stage gains %.4f on %s, with standard error %.4f",
					  leads[kind].mean, names[kind], tally_error(&leads[kind]));
			never_lags &= leads[kind].mean >= -GREATEST_LAG * tally_error(&leads[kind]);
		}
	return never_lags && all.mean > LEAST_LEAD * tally_error(&all);
}

static void
take_course(Course *course, Training *training, Learnt *learnt, Validation *validation)
{
	Job *job = course->job;
	Options *options = &training->settings->used;
	size_t available = job_available(job);
	const Network *members;

	if (fit_on_part(training, &course->folds[0].dataset, course->models) != JOB_OK)
		return;
	if (job_available(job) < LEAST_MEMORY)
		option_fill(&options->rerank, false);
	if (options->rerank != 0)
	{
		add_folds(course, training, available - MIN(job_available(job), available));
		if (learn_members(course, training->settings, learnt->pace) != JOB_OK)
			return;
		if (!option_is_set(options->rerank))
			options->rerank = members_win(course);
	}
	members = options->rerank != 0 ? course->members : NULL;
	if (members != NULL)
		members_merge(members, &learnt->network);
	if (analogues_present(&course->models->analogues) && !option_is_set(options->novelty))
		options->novelty = choose_novelty(job, course->folds, course->models, members);
	if (validation != NULL && !job_failed(job))
		fold_validate(job, course->folds, course->models, members, validation);
}

Status
learn_second_stage(Training *training, Learnt *learnt, Validation *validation)
{
	Job *job = training->job;
	const Log *log = &training->dataset->log;
	const Options *options = &training->settings->used;
	JobMark mark;
	Course *course;

	*learnt = (Learnt){0};
	if (options->rerank == 0 && validation == NULL)
		return job->status;
	if (log->times != NULL)
		learnt->pace = default_half_life(job, log, training->model->weighting.reference_time);
	network_create(job, &learnt->network);

	mark = job_mark(job);
	course = NEW_ZERO(job, Course, 1);
	if (job_progress(job, "validating", 0, 0) == JOB_OK &&
		validation_fold(job, training->dataset, options, course->folds) == JOB_OK &&
		course->folds[0].answers.count >= LEAST_JUDGED_USERS)
	{
		course->job = job;
		course->n_folds = 1;
		take_course(course, training, learnt, validation);
	}
	job_release(job, mark);
	return job->status;
}
