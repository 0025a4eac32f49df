/*
 * basic.c
 *		Kernels over dense rows.
 */
#include "core/kernels/basic.h"

#include "core/kernels/vector.h"

#define PREFETCH_DISTANCE 8

static float
dot(const float *a, const float *b, size_t width)
{
	Vector sum = {0};

	for (size_t i = 0; i < width; i += LANES)
		sum += vector_load(a + i) * vector_load(b + i);
	return vector_sum(sum);
}

/* One strip of columns, few enough vectors wide to stay in registers. */
ALWAYS_INLINE void
add_strip(float *sum, const float *table, size_t width, const uint32_t *rows, const float *weights,
		  size_t count, const size_t n_vectors)
{
	Vector sums[8];

	for (size_t v = 0; v < n_vectors; v++)
		sums[v] = vector_load(sum + v * LANES);
	for (size_t k = 0; k < count; k++)
	{
		const float *row = table + rows[k] * width;
		const float *ahead = table + rows[MIN(k + PREFETCH_DISTANCE, count - 1)] * width;
		float weight = weights != NULL ? weights[k] : 1;

		for (size_t i = 0; i < n_vectors * LANES; i += ROW_ALIGNMENT)
			__builtin_prefetch(ahead + i);
		for (size_t v = 0; v < n_vectors; v++)
			sums[v] += weight * vector_load(row + v * LANES);
	}
	for (size_t v = 0; v < n_vectors; v++)
		vector_store(sum + v * LANES, sums[v]);
}

static void
add_rows(float *sum, const float *table, size_t width, const uint32_t *rows, const float *weights,
		 size_t count)
{
	size_t done = 0;

#define ADD_STRIPS(n) \
	for (; width - done >= (size_t) (n) * LANES; done += (size_t) (n) * LANES) \
	add_strip(sum + done, table + done, width, rows, weights, count, n)

	ADD_STRIPS(8);
	ADD_STRIPS(4);
	ADD_STRIPS(3);
	ADD_STRIPS(2);
	ADD_STRIPS(1);
}

const BasicKernels KERNEL_TABLE(basic_kernels) = {dot, add_rows};
