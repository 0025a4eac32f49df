/*
 * least_squares.c
 *		The regression of one row's ratings on the vectors of its partners.
 *
 * Two kinds of vectorisation serve the two costs.  The sums run along the
 * partners' vectors, with a tile of the Gramian held in registers.  The systems
 * are too small for that, so LANES of them are solved at once, one in each
 * lane.  Lanes never mix, so a row's result does not depend on its batch.
 */
#include "core/kernels/least_squares.h"

#include "core/kernels/vector.h"

/* Ratings summed at a time: their partners stay in the first-level cache. */
#define BLOCK 64
#define PREFETCH_DISTANCE 16
#define TILE_ROWS (LANES == 16 ? 16 : 8)

/* With the offset it fills one aligned row, and it gets code of its own. */
#define USUAL_RANK (ROW_ALIGNMENT - 1)

/* A smaller solution is stored as 0, which keeps products from going denormal. */
#define NEGLIGIBLE 1e-12F

typedef struct Block
{
	size_t count;
	size_t places[BLOCK]; /* of the partners in their table */
	float weights[BLOCK];
	float targets[BLOCK]; /* weighted */
} Block;

/* LANES systems.  Triangles are packed by row. */
typedef struct Batch
{
	size_t count;
	size_t rows[LANES];
	Vector scale;
	Vector squares;
	Vector *gramian;
	Vector *factor; /* L of L D L', with 1 / D on the diagonal */
	Vector *moments;
	Vector *pull;
	Vector *solution;
	Vector *diagonal; /* of the system */
	Vector *variances;
} Batch;

ALWAYS_INLINE size_t
triangle(size_t rows)
{
	return rows * (rows + 1) / 2;
}

ALWAYS_INLINE void
vector_add_to(float *to, Vector vector)
{
	vector_store(to, vector_load(to) + vector);
}

/* Reads the next block of a row, and adds to the sums that are scalars. */
ALWAYS_INLINE void
gather_block(const Partners *partners, Row row, size_t first, Block *block, Equations *equations)
{
	const Partners from = *partners;
	float weight_sum = 0;
	float target_sum = 0;
	float squares = 0;

	block->count = MIN(row.count - first, BLOCK);
	for (size_t k = 0; k < block->count; k++)
	{
		size_t partner = row.columns[first + k];
		size_t ahead = row.columns[MIN(first + k + PREFETCH_DISTANCE, row.count - 1)];
		float weight = from.weights != NULL ? from.weights[partner] : 1;
		float target = row.values[first + k] - from.offsets[partner * from.offset_stride];
		float square = target * target;

		__builtin_prefetch(from.vectors + ahead * from.stride);
		if (from.offset_variances != NULL)
		{
			__builtin_prefetch(from.offset_variances + ahead * from.offset_stride);
			square += from.offset_variances[partner * from.offset_stride];
		}
		block->places[k] = partner * from.stride;
		block->weights[k] = weight;
		block->targets[k] = weight * target;
		weight_sum += weight;
		target_sum += weight * target;
		squares += weight * square;
	}
	equations->weight += weight_sum;
	equations->target += target_sum;
	equations->squares += squares;
}

/* One vector of each of three sums: w y, w t y and w s. */
ALWAYS_INLINE void
add_borders(const Partners *partners, const Block *block, size_t column, float *borders,
			size_t width)
{
	Vector totals = {0};
	Vector moments = {0};
	Vector variances = {0};

	for (size_t k = 0; k < block->count; k++)
	{
		size_t place = block->places[k] + column;
		Vector vector = vector_load(partners->vectors + place);

		totals += block->weights[k] * vector;
		moments += block->targets[k] * vector;
		if (partners->variances != NULL)
			variances += block->weights[k] * vector_load(partners->variances + place);
	}
	vector_add_to(borders + column, totals);
	vector_add_to(borders + width + column, moments);
	vector_add_to(borders + 2 * width + column, variances);
}

ALWAYS_INLINE void
add_tile(const float *vectors, const Block *block, size_t top, size_t column, float *gramian,
		 size_t width)
{
	Vector tile[TILE_ROWS];

	for (size_t i = 0; i < TILE_ROWS; i++)
		tile[i] = (Vector){0};
	for (size_t k = 0; k < block->count; k++)
	{
		const float *vector = vectors + block->places[k];
		Vector weighted = block->weights[k] * vector_load(vector + column);

		for (size_t i = 0; i < TILE_ROWS; i++)
			tile[i] += vector[top + i] * weighted;
	}
	for (size_t i = 0; i < TILE_ROWS; i++)
		vector_add_to(gramian + (top + i) * width + column, tile[i]);
}

ALWAYS_INLINE Equations
sum_ranked(const Partners *partners, Row row, float *memory, const size_t rank)
{
	size_t width = PADDED(rank);
	float *borders = memory + width * width;
	Equations equations = {.gramian = memory, .moments = borders + width};
	Block block;

	for (size_t i = 0; i < equations_size(rank); i += LANES)
		vector_store(memory + i, (Vector){0});
	for (size_t first = 0; first < row.count; first += BLOCK)
	{
		gather_block(partners, row, first, &block, &equations);
		for (size_t column = 0; column < rank; column += LANES)
		{
			add_borders(partners, &block, column, borders, width);
			for (size_t top = column / TILE_ROWS * TILE_ROWS; top < rank; top += TILE_ROWS)
				add_tile(partners->vectors, &block, top, column, memory, width);
		}
	}
	for (size_t i = 0; i < width; i += LANES)
		vector_store(memory + rank * width + i, vector_load(borders + i));
	for (size_t i = 0; i < rank; i++)
		memory[i * width + i] += borders[2 * width + i];
	return equations;
}

static Equations
sum(const Partners *partners, Row row, float *memory)
{
	if (partners->rank == USUAL_RANK)
		return sum_ranked(partners, row, memory, USUAL_RANK);
	return sum_ranked(partners, row, memory, partners->rank);
}

/* Puts a row's pull in the next lane.  Two sums halve the chain of additions. */
ALWAYS_INLINE void
enter_pull(const Sweep *sweep, size_t row, Batch *batch, const size_t size)
{
	const float *features = sweep->features + row * sweep->n_features;
	size_t width = PADDED(size);

	for (size_t column = 0; column < size; column += LANES)
	{
		Vector even = {0};
		Vector odd = {0};

		for (size_t f = 0; f < sweep->n_features; f += 2)
		{
			even += features[f] * vector_load(sweep->pulls + f * width + column);
			odd += features[f + 1] * vector_load(sweep->pulls + (f + 1) * width + column);
		}
		even += odd;
		for (size_t i = column; i < MIN(column + LANES, size); i++)
			batch->pull[i][batch->count] = even[i - column];
	}
}

ALWAYS_INLINE void
enter_row(const Sweep *sweep, size_t row, const Equations *equations, Batch *batch,
		  const size_t rank)
{
	size_t lane = batch->count;
	float *gramian = (float *) batch->gramian + lane;
	float *moments = (float *) batch->moments + lane;

#pragma GCC unroll 16
	for (size_t i = 0; i <= rank; i++)
		for (size_t j = 0; j < MIN(i + 1, rank); j++)
			gramian[(triangle(i) + j) * LANES] = equations->gramian[i * PADDED(rank) + j];
	gramian[(triangle(rank) + rank) * LANES] = equations->weight;
	for (size_t i = 0; i < rank; i++)
		moments[i * LANES] = equations->moments[i];
	moments[rank * LANES] = equations->target;

	if (sweep->features != NULL)
		enter_pull(sweep, row, batch, rank + 1);
	batch->squares[lane] = equations->squares;
	batch->scale[lane] = sweep->scale * (sweep->scales != NULL ? sweep->scales[row] : 1);
	batch->rows[batch->count++] = row;
}

/* Factors the systems a column at a time, whose entries do not wait for each other. */
ALWAYS_INLINE void
factor_batch(const float *precision, const Batch *batch, const size_t size)
{
	size_t width = PADDED(size);

#pragma GCC unroll 16
	for (size_t j = 0; j < size; j++)
	{
		Vector *row = batch->factor + triangle(j);
		Vector entry = precision[j * width + j] + batch->scale * batch->gramian[triangle(j) + j];
		Vector pivot = entry;

		for (size_t k = 0; k < j; k++)
		{
			Vector scaled = row[k];

			row[k] *= batch->factor[triangle(k) + k];
			pivot -= scaled * row[k];
		}
		batch->diagonal[j] = entry;
		row[j] = vector_select(pivot > PIVOT_TOLERANCE * entry, 1 / pivot, (Vector){0});

		/* Until their own turn comes, the rows below hold L D. */
		for (size_t i = j + 1; i < size; i++)
		{
			Vector *below = batch->factor + triangle(i);

			entry = precision[i * width + j] + batch->scale * batch->gramian[triangle(i) + j];
			for (size_t k = 0; k < j; k++)
				entry -= below[k] * row[k];
			below[j] = entry;
		}
	}
}

ALWAYS_INLINE void
substitute_batch(const Batch *batch, const size_t size)
{
	Vector *x = batch->solution;

	for (size_t i = 0; i < size; i++)
	{
		Vector entry = batch->pull[i] + batch->scale * batch->moments[i];

		for (size_t k = 0; k < i; k++)
			entry -= batch->factor[triangle(i) + k] * x[k];
		x[i] = entry;
	}
	for (size_t i = 0; i < size; i++)
		x[i] *= batch->factor[triangle(i) + i];
	for (size_t i = size; i-- > 0;)
	{
		x[i] = vector_select((x[i] > NEGLIGIBLE) | (x[i] < -NEGLIGIBLE), x[i], (Vector){0});
		for (size_t k = 0; k < i; k++)
			x[k] -= batch->factor[triangle(i) + k] * x[i];
	}
}

/* squares - 2 h'x + x'G x + sum G_ii variance_i */
ALWAYS_INLINE Vector
expected_errors(const Batch *batch, const Vector *variances, const size_t size)
{
	const Vector *x = batch->solution;
	Vector errors = batch->squares;

	for (size_t i = 0; i < size; i++)
	{
		const Vector *row = batch->gramian + triangle(i);
		Vector cross = -batch->moments[i];

		for (size_t k = 0; k < i; k++)
			cross += row[k] * x[k];
		errors += 2 * cross * x[i] + row[i] * (x[i] * x[i] + variances[i]);
	}
	return vector_select(errors > 0, errors, (Vector){0});
}

ALWAYS_INLINE void
solve_batch(const Sweep *sweep, Batch *batch, const size_t size)
{
	Vector *variances = batch->variances;
	Vector errors = {0};

	factor_batch(sweep->precision, batch, size);
	substitute_batch(batch, size);
	for (size_t i = 0; i < size; i++)
		variances[i] = sweep->variances != NULL ? 1 / batch->diagonal[i] : (Vector){0};
	if (sweep->errors != NULL)
		errors = expected_errors(batch, variances, size);

	for (size_t lane = 0; lane < batch->count; lane++)
	{
		size_t place = batch->rows[lane] * sweep->partners.stride;

		for (size_t i = 0; i < size; i++)
			sweep->solutions[place + i] = batch->solution[i][lane];
		for (size_t i = 0; sweep->variances != NULL && i < size; i++)
			sweep->variances[place + i] = variances[i][lane];
		if (sweep->errors != NULL)
			sweep->errors[batch->rows[lane]] = errors[lane];
	}
	batch->count = 0;
}

ALWAYS_INLINE void
sweep_ranked(const Sweep *sweep, size_t begin, size_t end, float *scratch, const size_t rank)
{
	size_t size = rank + 1;
	Batch batch = {.gramian = (Vector *) (scratch + equations_size(rank))};

	batch.factor = batch.gramian + triangle(size);
	batch.moments = batch.factor + triangle(size);
	batch.pull = batch.moments + size;
	batch.solution = batch.pull + size;
	batch.diagonal = batch.solution + size;
	batch.variances = batch.diagonal + size;

	for (size_t row = begin; row < end; row++)
	{
		Row ratings = matrix_row(sweep->ratings, row);

		if (ratings.count > 0)
		{
			Equations equations = sum(&sweep->partners, ratings, scratch);

			enter_row(sweep, row, &equations, &batch, rank);
		}
		if (batch.count == LANES || (row + 1 == end && batch.count > 0))
			solve_batch(sweep, &batch, size);
	}
}

static void
sweep(const Sweep *sweep, size_t begin, size_t end, float *scratch)
{
	if (sweep->partners.rank == USUAL_RANK)
		sweep_ranked(sweep, begin, end, scratch, USUAL_RANK);
	else
		sweep_ranked(sweep, begin, end, scratch, sweep->partners.rank);
}

const LeastSquaresKernels KERNEL_TABLE(least_squares_kernels) = {sum, sweep};
