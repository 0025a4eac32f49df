/*
 * solve.c
 *		One row of confidence-weighted least squares, by conjugate gradients.
 *
 * The matrix is never formed.  Each step is one pass over the row's entries
 * that takes the dot product of q_i with the direction, and at once adds q_i
 * times that to the result.  Entries go four at a time, so that their
 * horizontal sums share shuffles.  The common widths are compiled as constants,
 * which keeps the direction and the result in registers.
 */
#include "core/kernels/solve.h"

#include "core/kernels/vector.h"

#define MAX_VECTORS (MAX_FACTORS / LANES)
#define GROUP 4
#define PREFETCH_ENTRIES 40
#define CACHE_LINE 64

/* The float 2^-31. */
#define TINY_BITS 0x30000000

/* Unrolling pays while a row fits in this many registers. */
#define UNROLLED_VECTORS 8

#if defined(__clang__) || LANES == 4
#define UNROLL
#else
#define UNROLL _Pragma("GCC unroll 8")
#endif
#define EACH_VECTOR(v, shape) UNROLL for (size_t v = 0; (v) < (shape).n_vectors; (v)++)

/* The same four lanes of every group of four. */
#if LANES == 16
#define QUADS(a, b, c, d) \
	a, b, c, d, (a) + 4, (b) + 4, (c) + 4, (d) + 4, (a) + 8, (b) + 8, (c) + 8, (d) + 8, (a) + 12, \
		(b) + 12, (c) + 12, (d) + 12
#elif LANES == 8
#define QUADS(a, b, c, d) a, b, c, d, (a) + 4, (b) + 4, (c) + 4, (d) + 4
#else
#define QUADS(a, b, c, d) a, b, c, d
#endif

/* What the compiler specialises on. */
typedef struct Shape
{
	size_t n_vectors;
	bool packed;
} Shape;

ALWAYS_INLINE size_t
row_bytes(Shape shape)
{
	return shape.n_vectors * sizeof(Vector) / (shape.packed ? 2 : 1);
}

/* A packed word is its first factor as it stands, and its second shifted up. */
ALWAYS_INLINE Vector
table_load(const char *row, size_t v, Shape shape)
{
	size_t factor = v * LANES;
	size_t word = factor / PACKED_ALIGNMENT * ROW_ALIGNMENT + factor % ROW_ALIGNMENT;
	WordVector words = words_load(row + (shape.packed ? word : factor) * sizeof(float));

	return (Vector) (shape.packed && factor / ROW_ALIGNMENT % 2 == 1 ? words << 16 : words);
}

/* The sums of four vectors, repeated in every group of four lanes. */
ALWAYS_INLINE Vector
sum_four(const Vector *v)
{
	Vector ab = SHUFFLE(v[0], v[1], QUADS(0, LANES, 1, LANES + 1)) +
				SHUFFLE(v[0], v[1], QUADS(2, LANES + 2, 3, LANES + 3));
	Vector cd = SHUFFLE(v[2], v[3], QUADS(0, LANES, 1, LANES + 1)) +
				SHUFFLE(v[2], v[3], QUADS(2, LANES + 2, 3, LANES + 3));
	Vector sums = SHUFFLE(ab, cd, QUADS(0, 1, LANES, LANES + 1)) +
				  SHUFFLE(ab, cd, QUADS(2, 3, LANES + 2, LANES + 3));

#if LANES == 16
	sums += SHUFFLE(sums, sums, 8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6, 7);
	sums += SHUFFLE(sums, sums, 4, 5, 6, 7, 0, 1, 2, 3, 12, 13, 14, 15, 8, 9, 10, 11);
#elif LANES == 8
	sums += SHUFFLE(sums, sums, 4, 5, 6, 7, 0, 1, 2, 3);
#endif
	return sums;
}

/* Four floats, repeated in every group of four lanes. */
ALWAYS_INLINE Vector
load_four(const float *four)
{
#if LANES == 16
	return _mm512_broadcast_f32x4(_mm_loadu_ps(four));
#elif LANES == 8
	return _mm256_broadcast_ps((const __m128 *) four);
#else
	return vector_load(four);
#endif
}

/* sum += q_i (base_i + slope_i (q_i . direction)), for four entries. */
ALWAYS_INLINE void
add_group(const char *table, const uint32_t *columns, Vector base, Vector slope,
		  const Vector *direction, Vector *sum, Shape shape)
{
	const char *rows[GROUP];
	Vector dots[GROUP] = {0};
	Vector weights;

	for (int i = 0; i < GROUP; i++)
		rows[i] = table + columns[i] * row_bytes(shape);
	EACH_VECTOR(v, shape)
		for (int i = 0; i < GROUP; i++)
			dots[i] += table_load(rows[i], v, shape) * direction[v];
	weights = base + slope * sum_four(dots);

	/* Where the rows would not fit in registers, loading again beats spilling. */
	if (LANES < 16 || shape.n_vectors > 4)
		for (int i = 0; i < GROUP; i++)
			__asm__("" : "+r"(rows[i]));

	dots[0] = SHUFFLE(weights, weights, QUADS(0, 0, 0, 0));
	dots[1] = SHUFFLE(weights, weights, QUADS(1, 1, 1, 1));
	dots[2] = SHUFFLE(weights, weights, QUADS(2, 2, 2, 2));
	dots[3] = SHUFFLE(weights, weights, QUADS(3, 3, 3, 3));
	EACH_VECTOR(v, shape)
		for (int i = 0; i < GROUP; i++)
			sum[v] += table_load(rows[i], v, shape) * dots[i];
}

ALWAYS_INLINE void
prefetch_group(const char *table, const uint32_t *columns, Shape shape)
{
	for (int i = 0; i < GROUP; i++)
		for (size_t byte = 0; byte < row_bytes(shape); byte += CACHE_LINE)
			__builtin_prefetch(table + columns[i] * row_bytes(shape) + byte);
}

/*
 * result = load * sum (1 + c_i) q_i - (diag(d) + sum c_i q_i q_i') direction
 *
 * Columns may be read, for prefetching, up to readable from the row's start.
 */
ALWAYS_INLINE void
residual_pass(const RowSystem *system, Row row, size_t readable, float load,
			  const Vector *direction, Vector *result, Shape shape)
{
	const char *table = system->table;
	Vector held[MAX_VECTORS];
	Vector sum[MAX_VECTORS];
	size_t k = 0;

	EACH_VECTOR(v, shape)
	{
		held[v] = direction[v];
		sum[v] = -vector_load(system->diagonal + v * LANES) * held[v];
	}
	for (; k + GROUP <= row.count; k += GROUP)
	{
		Vector confidences = system->alpha * load_four(row.values + k);

		if (k + PREFETCH_ENTRIES + GROUP <= readable)
			prefetch_group(table, row.columns + k + PREFETCH_ENTRIES, shape);
		add_group(table, row.columns + k, load + load * confidences, -confidences, held, sum,
				  shape);
	}
	if (k < row.count)
	{
		/* The last group repeats an entry, with weights of 0. */
		const IntVector lane = (IntVector){QUADS(0, 1, 2, 3)} & 3;
		IntVector real = lane < (int32_t) (row.count - k);
		Vector confidences = {0};
		uint32_t columns[GROUP];

		for (int i = 0; i < GROUP; i++)
		{
			size_t entry = MIN(k + i, row.count - 1);

			columns[i] = row.columns[entry];
			confidences =
				vector_select(real & (lane == i), (Vector){0} + row.values[entry], confidences);
		}
		confidences *= system->alpha;
		add_group(table, columns, vector_select(real, load + load * confidences, (Vector){0}),
				  -confidences, held, sum, shape);
	}
	EACH_VECTOR(v, shape)
		result[v] = sum[v];
}

ALWAYS_INLINE float
inner(const Vector *a, const Vector *b, Shape shape)
{
	Vector sum = {0};

	EACH_VECTOR(v, shape)
		sum += a[v] * b[v];
	return vector_sum(sum);
}

/*
 * Conjugate gradients from x, preconditioned by the diagonal.  Pass 0 finds the
 * residual, and each later one a step, so that the loop holds one copy of the
 * pass.
 */
ALWAYS_INLINE void
conjugate_gradients(const RowSystem *system, const Vector *inverse, Row row, size_t readable,
					const float *right, float *x, Shape shape)
{
	Vector residual[MAX_VECTORS];
	Vector direction[MAX_VECTORS];
	Vector product[MAX_VECTORS];
	float size = 0;
	float goal = 0;

	EACH_VECTOR(v, shape)
	{
		direction[v] = vector_load(x + v * LANES);
		residual[v] = right != NULL ? vector_load(right + v * LANES) : (Vector){0};
	}
	for (uint32_t pass = 0; pass <= system->steps; pass++)
	{
		float previous = size;
		float step = 1;
		float turn = 0;

		residual_pass(system, row, readable, pass == 0 && right == NULL ? 1 : 0, direction, product,
					  shape);
		if (pass > 0)
		{
			float curvature = -inner(direction, product, shape);

			if (!(curvature > FLT_MIN))
				break;
			step = size / curvature;
			EACH_VECTOR(v, shape)
				vector_store(x + v * LANES, vector_load(x + v * LANES) + step * direction[v]);
		}
		if (pass == system->steps)
			break;

		EACH_VECTOR(v, shape)
		{
			residual[v] += step * product[v];
			product[v] = residual[v] * inverse[v];
		}
		size = inner(residual, product, shape);
		if (pass == 0)
			goal = MAX(size * system->tolerance * system->tolerance, 1e-30F);
		else
			turn = size / previous;
		if (!(size > goal))
			break;
		EACH_VECTOR(v, shape)
			direction[v] = product[v] + turn * direction[v];
	}
}

static void
invert_diagonal(const RowSystem *system, Vector *inverse)
{
	for (size_t v = 0; v < system->width / LANES; v++)
		inverse[v] = 1 / vector_load(system->diagonal + v * LANES);
}

/* Runs a statement with shape as a constant, for the common widths. */
#define IS_SPECIAL(width, constant) \
	((constant) <= UNROLLED_VECTORS * LANES && (width) == (constant))
#define WITH_WIDTH(constant, is_packed, statement) \
	{ \
		const Shape shape = {(constant) / LANES, is_packed}; \
		statement; \
	}
#define WITH_SHAPE(width, is_packed, statement) \
	if (IS_SPECIAL(width, 32)) \
		WITH_WIDTH(32, is_packed, statement) \
	else if (IS_SPECIAL(width, 64)) \
		WITH_WIDTH(64, is_packed, statement) \
	else if (IS_SPECIAL(width, 128)) \
		WITH_WIDTH(128, is_packed, statement) \
	else \
		WITH_WIDTH(width, is_packed, statement)

static void
solve(const RowSystem *system, Row row, const float *right, float *x)
{
	Vector inverse[MAX_VECTORS];

	invert_diagonal(system, inverse);
	memset(x, 0, system->width * sizeof(float));
	WITH_SHAPE(system->width, false,
			   conjugate_gradients(system, inverse, row, row.count, right, x, shape))
}

ALWAYS_INLINE void
improve_rows(const RowSystem *system, const Matrix *matrix, size_t begin, size_t end,
			 float *solutions, Shape shape)
{
	Vector inverse[MAX_VECTORS];

	invert_diagonal(system, inverse);
	for (size_t r = begin; r < end; r++)
	{
		Row row = matrix_row(matrix, r);
		float *x = solutions + (r - begin) * system->width;
		Vector before[MAX_VECTORS];

		if (row.count == 0)
		{
			memset(x, 0, system->width * sizeof(float));
			continue;
		}
		EACH_VECTOR(v, shape)
			before[v] = vector_load(x + v * LANES);
		conjugate_gradients(system, inverse, row, matrix_entries(matrix) - matrix->starts[r], NULL,
							x, shape);
		EACH_VECTOR(v, shape)
			vector_store(x + v * LANES,
						 before[v] + system->relaxation * (vector_load(x + v * LANES) - before[v]));
	}
}

static void
improve(const RowSystem *system, const Matrix *matrix, size_t begin, size_t end, float *solutions)
{
	const RowSystem local = *system;

	WITH_SHAPE(local.width, true, improve_rows(&local, matrix, begin, end, solutions, shape))
}

/* The first factor is rounded knowing that the second fills its lower half. */
static void
pack(const float *floats, size_t count, uint32_t *words)
{
	for (size_t start = 0; start < count; start += PACKED_ALIGNMENT)
		for (size_t i = 0; i < ROW_ALIGNMENT; i += LANES)
		{
			WordVector first = words_load(floats + start + i);
			WordVector second = (words_load(floats + start + ROW_ALIGNMENT + i) + 0x8000) >> 16;
			WordVector tiny = (WordVector) ((first & INT32_MAX) < TINY_BITS);

			/* Any less could make denormal products, or borrow from its sign. */
			first = (first & ~tiny) | (TINY_BITS & tiny);
			first = ((first + 0x8000 - second) & 0xffff0000) | second;
			memcpy(words + start / 2 + i, &first, sizeof(first));
		}
}

const SolveKernels KERNEL_TABLE(solve_kernels) = {solve, improve, pack};
