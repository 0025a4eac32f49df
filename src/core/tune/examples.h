/*
 * examples.h
 *		The lists that the second stage learns from.
 */
#ifndef RECSYS_EXAMPLES_H
#define RECSYS_EXAMPLES_H

#include "core/eval/fold.h"
#include "core/train/analogues.h"
#include "core/train/network.h"

typedef enum LessonKind
{
	LESSON_WHOLE,
	LESSON_WITH_SEEN,
	LESSON_SHORT,
	LESSON_KINDS
} LessonKind;

/* Questions, and a model that has traits but no network, and has not seen their answers. */
typedef struct Lesson
{
	const Model *model;
	const Decoys *decoys;
	LessonKind kind;
	Answers answers;
} Lesson;

/* The items of a model that its examples disguise as new. */
extern Status examples_decoys(Job *job, const Model *model, Decoys *decoys);

/*
 * Chooses a network's inputs on a sample of the lessons, and makes an example of each
 * question.  One without a hit has no rows.
 */
extern Example *examples_gather(Job *job, const Lesson *lessons, size_t n_lessons, Network *network,
								size_t *count);

/* The nDCG of its candidates under a network, or for NULL in the first stage's order. */
extern double example_score(const Example *example, const Network *network);

/* What an example takes at most, in bytes. */
#define EXAMPLE_SIZE (MAX_DESCRIBED * N_FEATURES * sizeof(int16_t))

#endif
