/*
 * order.h
 *		The order form: which items come soon after, or before, each item.
 *
 * Distances and ages are counted in moments, never by the clock.  All that a user
 * does at one time is one moment, within which there is no order.
 */
#ifndef RECSYS_ORDER_H
#define RECSYS_ORDER_H

#include <math.h>
#include <string.h>

#include "core/model/archive.h"

/* Where the second item of a pair stood, seen from the first. */
typedef enum Direction
{
	DIRECTION_NEXT, /* within three moments, mostly the first */
	DIRECTION_PREVIOUS,
	DIRECTION_AFTER, /* within sixteen */
	DIRECTION_BEFORE,
	N_DIRECTIONS
} Direction;

#define ORDER_RANK 64

typedef struct Order
{
	Matrix weights; /* row i holds the items that i leads to, never i itself */
	float share;	/* multiplies the weights */
	char *counts;	/* N_DIRECTIONS for each weight, as count_encode gives them */

	/* Items x ORDER_RANK, of length 1 or 0: close for items that occur among the same others. */
	float *vectors;
} Order;

/* A count in a byte: eight steps to each doubling, from 2^-7 up.  They are the bits of a float. */
#define COUNT_SHIFT 20
#define COUNT_ZERO ((127 - 7) << 3)

static inline uint8_t
count_encode(float count)
{
	int32_t bits;

	memcpy(&bits, &count, sizeof(bits));
	bits = ((bits + (1 << (COUNT_SHIFT - 1))) >> COUNT_SHIFT) - COUNT_ZERO;
	return (uint8_t) MIN(MAX(bits, 0), UINT8_MAX);
}

static inline float
count_decode(uint8_t code)
{
	int32_t bits = code > 0 ? (code + COUNT_ZERO) << COUNT_SHIFT : 0;
	float count;

	memcpy(&count, &bits, sizeof(count));
	return count;
}

/* A count between items of a and b users is multiplied by a^(-3/4) b^(-1/4). */
static inline float
order_target_scale(uint32_t users)
{
	return 1 / sqrtf(sqrtf((float) MAX(users, 1)));
}

static inline float
order_source_scale(uint32_t users)
{
	float root = order_target_scale(users);

	return root * root * root;
}

#endif
