/*
 * cooccurrence.h
 *		Kernels that take one subject's sums with many others.
 */
#ifndef RECSYS_KERNELS_COOCCURRENCE_H
#define RECSYS_KERNELS_COOCCURRENCE_H

#include "core/base/dispatch.h"
#include "core/base/matrix.h"

/* What is summed over shared witnesses, for the values x and y. */
typedef enum SumsKind
{
	SUMS_COUNT,	   /* n, as an integer */
	SUMS_PRODUCTS, /* n, xy */
	SUMS_SQUARES,  /* n, xy, xx, yy */
	SUMS_MOMENTS   /* n, xy, xx, yy, x, y, and two unused */
} SumsKind;

/* The four-byte words that one pair's sums take. */
#define SUMS_WIDTH(kind) ((size_t) 1 << (kind))

/*
 * A line of bits covers this many subjects.  Bit b of word w is subject
 * b * ROW_ALIGNMENT + w, so that one shift of a vector yields neighbours.
 */
#define LINE_SUBJECTS (32 * ROW_ALIGNMENT)

/*
 * Every witness's subjects, rising.  Under SUMS_COUNT the first n_lines *
 * LINE_SUBJECTS subjects are held as bits instead, and a list is then shorter
 * than its room.
 */
typedef struct Lists
{
	SumsKind sums;
	const uint64_t *starts;
	uint16_t *narrow;	  /* the subjects, if they fit... */
	uint32_t *wide;		  /* ...and otherwise */
	float *values;		  /* NULL if all are 1 */
	const float *weights; /* by witness; NULL if all are 1 */
	uint32_t n_witnesses;
	uint32_t n_lines;
	uint32_t *bits; /* by line, then by witness */
} Lists;

typedef struct CooccurrenceKernels
{
	/*
	 * Adds a subject's pairs with those before it.  The row holds its
	 * witnesses, and as values its place in each one's list.
	 */
	void (*add_earlier)(void *sums, const Lists *lists, Row places);

	/* Adds the pairs of one value, of a witness of some weight, with a list. */
	void (*add_list)(void *sums, SumsKind kind, Row list, float value, float weight);

	/* Sets the counts of one line's subjects among the witnesses of a row. */
	void (*count_line)(uint32_t *counts, const uint32_t *lines, Row places);
} CooccurrenceKernels;

DECLARE_KERNELS(CooccurrenceKernels, cooccurrence_kernels)

static inline uint32_t
lists_subject(const Lists *lists, uint64_t at)
{
	return lists->narrow != NULL ? lists->narrow[at] : lists->wide[at];
}

#endif
