/*
 * dense.c
 *		Threaded products of tall row-major matrices.
 *
 * Rows are cut into blocks that do not depend on the number of threads, and
 * sums over blocks are taken in order, so results are reproducible.
 */
#include "core/math/dense.h"

#include <string.h>

#include "core/base/parallel.h"
#include "core/math/blas.h"

#define TRANSFORM_ROWS 512
#define GRAMIAN_ROWS 2048

/* How many blocks' products are held before they are summed. */
#define GRAMIAN_BATCH 64

typedef struct Product
{
	const float *a;
	size_t width;
	const float *b;
	size_t n_out;
	float *result;
	float *scratch; /* per thread, when the result overwrites a */
} Product;

static void
gramian_block(void *argument, size_t begin, size_t end, int thread)
{
	const Product *product = argument;
	size_t width = product->width;

	blas_syrk(TRANSPOSED, width, end - begin, 1, product->a + begin * width, width, 0,
			  product->result + begin / GRAMIAN_ROWS * width * width, width);
}

Status
dense_gramian(Job *job, const float *a, size_t n_rows, size_t width, double *gramian)
{
	size_t batch = MIN(n_rows, (size_t) GRAMIAN_BATCH * GRAMIAN_ROWS);
	size_t cells = width * width;
	float *partials = NEW_ZERO_ROWS(job, float, batch / GRAMIAN_ROWS + 1, cells);

	if (blas_load(job) != JOB_OK)
		return job->status;

	memset(gramian, 0, cells * sizeof(double));
	for (size_t first = 0; first < n_rows; first += batch)
	{
		Product product = {a + first * width, width, .result = partials};
		size_t count = MIN(batch, n_rows - first);

		parallel_for(job, count, GRAMIAN_ROWS, gramian_block, &product);
		for (size_t block = 0; block * GRAMIAN_ROWS < count; block++)
			for (size_t i = 0; i < cells; i++)
				gramian[i] += partials[block * cells + i];
	}
	for (size_t i = 0; i < width; i++)
		for (size_t j = 0; j < i; j++)
			gramian[j * width + i] = gramian[i * width + j];

	job_free(job, partials);
	return job->status;
}

static void
transform_block(void *argument, size_t begin, size_t end, int thread)
{
	const Product *product = argument;
	size_t width = product->width;
	const float *rows = product->a + begin * width;

	if (product->scratch != NULL)
		rows = memcpy(product->scratch + thread * width * TRANSFORM_ROWS, rows,
					  (end - begin) * width * sizeof(float));
	blas_gemm(AS_IS, TRANSPOSED, end - begin, product->n_out, width, 1, rows, width, product->b,
			  width, 0, product->result + begin * product->n_out, product->n_out);
}

Status
dense_transform(Job *job, const float *a, size_t n_rows, size_t width, const float *b, size_t n_out,
				float *product)
{
	Product work = {a, width, b, n_out, product, NULL};

	if (product == a)
		work.scratch = job_alloc(job, job->threads, TRANSFORM_ROWS * width * sizeof(float));
	blas_load(job);
	parallel_for(job, n_rows, TRANSFORM_ROWS, transform_block, &work);
	job_free(job, work.scratch);
	return job->status;
}
