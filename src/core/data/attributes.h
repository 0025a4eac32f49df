/*
 * attributes.h
 *		What is known of users beside their events, as the columns of a sparse row.
 *
 * A value, such as "country = usa", is a column of weight 1.  A quantity, such as an age, has
 * a column for each of a few knots, and the two nearest share a weight of 1.  Beyond the ends
 * the last knot has it all, so an age of 244 is just old.
 *
 * A model must not reveal anybody, so every column stands for many users.
 */
#ifndef RECSYS_ATTRIBUTES_H
#define RECSYS_ATTRIBUTES_H

#include "core/base/matrix.h"
#include "core/data/ids.h"

#define MAX_ATTRIBUTES 1024
#define MAX_QUANTITIES 64
#define MAX_KNOTS 12
#define LEAST_SHARERS 10

/* The columns are the values, and then the knots.  Names are UTF-8, and of kind ID_TEXT. */
typedef struct Attributes
{
	uint32_t n_columns; /* 0 if the users have no attributes */
	Ids values;
	Ids quantities;

	/* Quantity q has knots first_knots[q] up to first_knots[q + 1], rising; perhaps none. */
	uint32_t *first_knots;
	float *knots;
} Attributes;

/* The quantity whose knot a column is. */
extern uint32_t attributes_quantity_of(const Attributes *attributes, uint32_t column);

typedef struct AttributeBuilder AttributeBuilder;

/* Rows over known attributes, which are prepared; or for NULL, over those that the rows share. */
extern AttributeBuilder *attributes_begin(Job *job, const Attributes *known);

/*
 * These take any order.  Repeats count once, and of a row's amounts of one quantity the
 * greatest counts.  NaN is no amount.  There may be MAX_QUANTITIES names.
 */
extern void attributes_add_value(AttributeBuilder *builder, uint32_t row, Bytes value);
extern void attributes_add_quantity(AttributeBuilder *builder, uint32_t row, Bytes name,
									double amount);

/*
 * Consumes the builder.  indexes is NULL, or renumbers the rows.  Unless the attributes were
 * known, learnt receives them.  If there are none, the matrix is zeroed.
 */
extern Status attributes_finish(AttributeBuilder *builder, const uint32_t *indexes, uint32_t n_rows,
								Attributes *learnt, Matrix *rows);

/* Rows over some attributes, as a model with others, which are prepared, would have read them. */
extern Status attributes_translate(Job *job, const Attributes *from, const Matrix *rows,
								   const Attributes *to, Matrix *translated);

/* Copies the rows whose byte in keep is not 0.  The two may be one. */
extern Status attributes_keep_rows(Job *job, const Matrix *rows, const uint8_t *keep, Matrix *kept);

/* An empty row for NO_INDEX, and of a zeroed matrix. */
static inline Row
attributes_row(const Matrix *rows, uint32_t row)
{
	return rows->starts != NULL && row != NO_INDEX ? matrix_row(rows, row) : (Row) {0};
}

/*
 * attributes_choice.c: fills in the attributes from rows that have a column for each of their
 * values and quantities so far.  Returns each value's new number, or NO_INDEX.
 */
extern uint32_t *attributes_choose(Job *job, const Matrix *facts, Attributes *attributes);

#endif
