/*
 * network.c
 *		A network with one hidden layer, which turns an item's features into a logit.
 */
#include "core/kernels/network.h"

#include "core/kernels/vector.h"

/* A magnitude with more than these bits is NaN. */
#define INFINITY_BITS 0x7f800000

/* All bits are set in the lanes of the units that pass their sums on. */
ALWAYS_INLINE IntVector
active_units(Vector sums, size_t first)
{
	return (sums > 0) | (IntVector){first % ROW_ALIGNMENT == 0 ? -1 : 0};
}

ALWAYS_INLINE Vector
rectify(Vector sums, size_t first)
{
	return (Vector) ((IntVector) sums & active_units(sums, first));
}

/* Within 2e-4, for x of at least 1; exact at the powers of 2, and finite whatever x is. */
ALWAYS_INLINE Vector
vector_log2(Vector x)
{
	Vector exponent = __builtin_convertvector(((IntVector) x >> 23 & 0xff) - 127, Vector);
	Vector m = (Vector) (((IntVector) x & 0x7fffff) | 0x3f800000) - 1;

	return exponent + m + m * (1 - m) * (0.43807F + m * (-0.23669F + m * 0.08031F));
}

static void
encode(const Network *network, const float *features, float *inputs)
{
	const Vector limit = (Vector){0} + INPUT_LIMIT;

	for (size_t k = 0; k < network->n_inputs; k++)
		inputs[k] = features[network->inputs[k]];
	for (size_t k = 0; k < network->n_inputs; k += LANES)
	{
		IntVector x = (IntVector) vector_load(inputs + k);
		Vector z = vector_log2(1 + (Vector) (x & INT32_MAX) * vector_load(network->scales + k));

		z = (Vector) ((IntVector) z | (x & INT32_MIN));
		z = (z - vector_load(network->means + k)) * vector_load(network->gains + k);
		z = (Vector) ((IntVector) z & ((x & INT32_MAX) <= INFINITY_BITS));
		vector_store(inputs + k,
					 vector_select(z < limit, vector_select(z > -limit, z, -limit), limit));
	}
}

/* The outputs of a strip of units, few enough vectors wide to stay in registers. */
ALWAYS_INLINE Vector
strip_outputs(const Network *network, const float *inputs, size_t first, const size_t n_vectors)
{
	const float *weights = network->weights + first;
	Vector sums[8] = {0};
	Vector total = {0};

	for (size_t k = 0; k < network->n_inputs; k++, weights += network->n_units)
		for (size_t v = 0; v < n_vectors; v++)
			sums[v] += inputs[k] * vector_load(weights + v * LANES);
	for (size_t v = 0; v < n_vectors; v++, first += LANES)
		total += rectify(sums[v], first) * vector_load(network->outputs + first);
	return total;
}

static float
logit(const Network *network, const float *inputs)
{
	Vector total = {0};
	size_t done = 0;

#define ADD_STRIPS(n) \
	for (; network->n_units - done >= (size_t) (n) * LANES; done += (size_t) (n) * LANES) \
	total += strip_outputs(network, inputs, done, n)

	ADD_STRIPS(8);
	ADD_STRIPS(4);
	ADD_STRIPS(2);
	ADD_STRIPS(1);
	return vector_sum(total);
}

static void
unpack(const int16_t *codes, size_t count, float *inputs)
{
	for (size_t k = 0; k < count; k++)
		inputs[k] = (float) codes[k] * INPUT_STEP;
}

static void
activate(const Network *network, float *hidden, size_t n_rows, float *logits)
{
	size_t n_units = network->n_units;

	for (size_t row = 0; row < n_rows; row++, hidden += n_units)
	{
		Vector total = {0};

		for (size_t u = 0; u < n_units; u += LANES)
		{
			Vector values = rectify(vector_load(hidden + u), u);

			vector_store(hidden + u, values);
			total += values * vector_load(network->outputs + u);
		}
		logits[row] = vector_sum(total);
	}
}

static void
propagate(const Network *network, float *hidden, size_t n_rows, const float *slopes,
		  float *output_gradient)
{
	size_t n_units = network->n_units;

	for (size_t u = 0; u < n_units; u += LANES)
	{
		Vector outputs = vector_load(network->outputs + u);
		Vector sum = vector_load(output_gradient + u);

		for (size_t row = 0; row < n_rows; row++)
		{
			Vector values = vector_load(hidden + row * n_units + u);

			sum += slopes[row] * values;
			vector_store(hidden + row * n_units + u,
						 (Vector) ((IntVector) (slopes[row] * outputs) & active_units(values, u)));
		}
		vector_store(output_gradient + u, sum);
	}
}

const NetworkKernels KERNEL_TABLE(network_kernels) = {encode, logit, unpack, activate, propagate};
