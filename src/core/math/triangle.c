/*
 * triangle.c
 *		Inversion in place, by the symmetric sweep operator.
 *
 * Sweeping a block K of columns, where A_KK = L L' and M = inverse(L), sets
 *
 *		V_i  = M A_Ki			for each other band i
 *		A_Ki = M' V_i
 *		A_KK = -M' M
 *		A_ij = A_ij - V_i' V_j	for each other pair of bands
 *
 * and sweeping every block leaves -inverse(A).  That takes as many operations
 * as inversion by Cholesky factors, but every step is one large update whose
 * tiles are independent, so threads stay busy to the end.  Each tile has its
 * own fixed order of sums, whatever their number.
 *
 * Past the first block and the delicate rows, the update takes V rounded.  Its
 * error is relative to the step's own V, a small part of the diagonal, and the
 * steps' errors are independent.
 */
#include "core/math/triangle.h"

#include <math.h>
#include <string.h>

#include "core/base/parallel.h"
#include "core/math/blas.h"

/* A wider block passes over the matrix less often, but has a longer pivot. */
#define NARROW_BLOCK 128
#define WIDE_BLOCK 384
#define WIDE_FROM 6144

/* The side, in tiles, of the square that one chunk updates. */
#define SQUARE 12

#define FLOATS_PER_CHUNK (1 << 20)

/* Dropping what is smaller keeps products clear of slow subnormal numbers. */
#define NEGLIGIBLE 1e-18F

typedef struct BlockSweep
{
	const Triangle *triangle;
	size_t n_bands;
	size_t first; /* the block's first column */
	size_t width;
	bool rounded;
	float *pivot;	/* width x width: A_KK, then M */
	float *forward; /* M' and M, each cut into strips */
	float *backward;
	float *strips;	/* V, by band */
	float *scratch; /* one strip for each thread */
} BlockSweep;

static void
clear_floats(void *floats, size_t begin, size_t end, int thread)
{
	memset((float *) floats + begin, 0, (end - begin) * sizeof(float));
}

Status
triangle_create(Job *job, size_t size, Triangle *triangle)
{
	*triangle = (Triangle){size, NEW(job, float, triangle_floats(size))};
	return parallel_for(job, triangle_floats(size), FLOATS_PER_CHUNK, clear_floats,
						triangle->entries);
}

static bool
in_block(const BlockSweep *sweep, size_t band)
{
	return band * TILE >= sweep->first && band * TILE < sweep->first + sweep->width;
}

static float *
strip_at(const BlockSweep *sweep, float *strips, size_t band)
{
	return strips + band * sweep->width * TILE;
}

static bool
invert_pivot(const BlockSweep *sweep)
{
	size_t width = sweep->width;

	for (size_t row = 0; row < width; row++)
		memcpy(sweep->pivot + row * width,
			   triangle_row(sweep->triangle, sweep->first + row) + sweep->first,
			   (row + 1) * sizeof(float));
	if (!blas_potrf(width, sweep->pivot, width) || !blas_trtri(width, sweep->pivot, width))
		return false;

	for (size_t row = 0; row < width; row++)
		for (size_t column = 0; column < width; column++)
		{
			float entry = column <= row ? sweep->pivot[row * width + column] : 0;

			strip_at(sweep, sweep->forward, row / TILE)[column * TILE + row % TILE] = entry;
			strip_at(sweep, sweep->backward, column / TILE)[row * TILE + column % TILE] = entry;
		}
	return true;
}

/* Copies A_Ki, or as much of it as is stored, into a strip or back again. */
static void
exchange_strip(const BlockSweep *sweep, size_t band, float *strip, bool storing)
{
	size_t first = band * TILE;

	if (first < sweep->first)
	{
		for (size_t k = 0; k < sweep->width; k++)
		{
			float *stored = triangle_row(sweep->triangle, sweep->first + k) + first;
			float *held = strip + k * TILE;

			memcpy(storing ? stored : held, storing ? held : stored, TILE * sizeof(float));
		}
		return;
	}
	for (size_t lane = 0; lane < TILE; lane++)
	{
		float *stored = triangle_row(sweep->triangle, first + lane) + sweep->first;
		size_t count = MIN(sweep->width, first + TILE - sweep->first);

		for (size_t k = 0; k < count; k++)
			if (storing)
				stored[k] = strip[k * TILE + lane];
			else
				strip[k * TILE + lane] = stored[k];
	}
}

/*
 * The kernel subtracts, so the strips hold -V, which serves as well.  Putting
 * -I in the place of A_KK makes the same two products give -M' M.
 */
static void
sweep_bands(void *argument, size_t begin, size_t end, int thread)
{
	const BlockSweep *sweep = argument;
	const ProductKernels *kernels = product_kernels();
	size_t width = sweep->width;
	size_t bytes = width * TILE * sizeof(float);
	float *scratch = strip_at(sweep, sweep->scratch, thread);

	for (size_t band = begin; band < end; band++)
	{
		float *strip = strip_at(sweep, sweep->strips, band);

		if (in_block(sweep, band))
		{
			memset(scratch, 0, bytes);
			for (size_t lane = 0; lane < TILE; lane++)
				scratch[(band * TILE - sweep->first + lane) * TILE + lane] = -1;
		}
		else
			exchange_strip(sweep, band, scratch, false);

		memset(strip, 0, bytes);
		for (size_t k = 0; k < width; k += TILE)
			kernels->subtract_product(strip + k * TILE, TILE,
									  strip_at(sweep, sweep->forward, k / TILE), scratch, k + TILE);
		for (size_t i = 0; i < width * TILE; i++)
			strip[i] = fabsf(strip[i]) < NEGLIGIBLE ? 0 : strip[i];

		memset(scratch, 0, bytes);
		for (size_t k = 0; k < width; k += TILE)
			kernels->subtract_product(scratch + k * TILE, TILE,
									  strip_at(sweep, sweep->backward, k / TILE) + k * TILE,
									  strip + k * TILE, width - k);
		exchange_strip(sweep, band, scratch, true);
		if (sweep->rounded)
			kernels->round_strip(strip, width);
	}
}

static size_t
squares_across(const BlockSweep *sweep)
{
	return (sweep->n_bands + SQUARE - 1) / SQUARE;
}

/* Squares are numbered row by row; those above the diagonal are empty. */
static void
update_squares(void *argument, size_t begin, size_t end, int thread)
{
	const BlockSweep *sweep = argument;
	const ProductKernels *kernels = product_kernels();

	for (size_t square = begin; square < end; square++)
	{
		size_t top = square / squares_across(sweep) * SQUARE;
		size_t left = square % squares_across(sweep) * SQUARE;

		for (size_t band = top; band < MIN(top + SQUARE, sweep->n_bands); band++)
		{
			float *rows = triangle_row(sweep->triangle, band * TILE);

			for (size_t other = left; other < left + SQUARE && other <= band; other++)
				if (!in_block(sweep, band) && !in_block(sweep, other))
					(sweep->rounded ? kernels->subtract_rounded : kernels->subtract_product)(
						rows + other * TILE, (band + 1) * TILE,
						strip_at(sweep, sweep->strips, band), strip_at(sweep, sweep->strips, other),
						sweep->width);
		}
	}
}

Status
triangle_sweep(Job *job, const Triangle *triangle, size_t delicate)
{
	size_t size = ROUND_UP(triangle->size, TILE);
	size_t block = MIN(MAX(size, TILE), size < WIDE_FROM ? NARROW_BLOCK : WIDE_BLOCK);
	JobMark mark = job_mark(job);
	BlockSweep sweep = {.triangle = triangle,
						.n_bands = size / TILE,
						.pivot = NEW_ROWS(job, float, block, block),
						.forward = NEW_ROWS(job, float, block, block),
						.backward = NEW_ROWS(job, float, block, block),
						.strips = NEW_ROWS(job, float, block, size),
						.scratch = job_alloc(job, job->threads, TILE * block * sizeof(float))};
	size_t n_squares = squares_across(&sweep) * squares_across(&sweep);

	if (job_failed(job) || blas_load(job) != JOB_OK)
		return job->status;
	for (size_t row = triangle->size; row < size; row++)
		triangle_row(triangle, row)[row] = 1;

	for (; sweep.first < size; sweep.first += block)
	{
		sweep.width = MIN(block, size - sweep.first);
		sweep.rounded = sweep.first > 0 && sweep.first >= delicate;
		if (job_progress(job, "inverting", sweep.first / block, (size + block - 1) / block) !=
			JOB_OK)
			break;
		if (!invert_pivot(&sweep))
			return job_fail(job, JOB_NUMERIC, "Raise the option \"regularization\".",
							"the system is too close to singular to be solved");
		parallel_for(job, sweep.n_bands, SQUARE / 2, sweep_bands, &sweep);
		parallel_for(job, n_squares, 1, update_squares, &sweep);
	}
	job_release(job, mark);
	return job->status;
}
