/*
 * The second stage's network: its kernels against plain doubles, and its gradient
 * against differences of its loss.
 */
#include "core/train/network.h"
#include "check.h"
#include "core/base/random.h"
#include "core/math/blas.h"
#include "support/fixture.h"

#define N_ROWS 14

static double
plain_logit(const Network *network, const float *features)
{
	double logit = 0;

	for (uint32_t unit = 0; unit < network->n_units; unit++)
	{
		double sum = 0;

		for (uint32_t k = 0; k < network->n_inputs; k++)
		{
			double x = features[network->inputs[k]];
			double z = (copysign(log2(1 + fabs(x) * network->scales[k]), x) - network->means[k]) *
					   network->gains[k];

			sum += fmin(fmax(z, -INPUT_LIMIT), INPUT_LIMIT) *
				   network->weights[k * network->n_units + unit];
		}
		logit += network->outputs[unit] * (unit % 16 == 0 ? sum : fmax(sum, 0));
	}
	return logit;
}

static void
test_logit(const Network *network, InstructionSet set)
{
	double worst = 0;

	for (uint64_t seed = 0; seed < 20; seed++)
	{
		float inputs[MAX_INPUTS];
		Features features;

		for (Feature feature = 0; feature < N_FEATURES; feature++)
			features[feature] = random_centred(seed, feature) * powf(10, (float) (feature % 5) - 2);
		features[1] = 1e30F;
		network_kernels()->encode(network, features, inputs);
		worst = fmax(worst, fabs(network_kernels()->logit(network, inputs) -
								 plain_logit(network, features)));
	}
	CHECK_NEAR(worst, 0, 2e-3, check_name("kernels %d follow the formula", set));
}

/* A kink of a unit within a step would spoil a difference, so a few may differ. */
static void
test_gradient(Job *job, const Network *network, InstructionSet set)
{
	const float step = 2e-3F;
	size_t n_weights = (size_t) network->n_inputs * network->n_units;
	uint8_t misses[N_ROWS] = {1, 0, 1, 1, 0, 3, 3, 3, 1, 1, 1, 1, 0, 0};
	Example example = {
		0, 8, 4, N_ROWS, 4, 0.7F, 0.5F, misses, NEW_ROWS(job, int16_t, N_ROWS, network->n_inputs)};
	float *scratch = NEW_ROWS(job, float, MAX_DESCRIBED, network->n_inputs + network->n_units);
	Network gradient = {.weights = NEW_ZERO(job, float, n_weights),
						.outputs = NEW_ZERO(job, float, network->n_units)};
	Network ignored = {.weights = NEW_ZERO(job, float, n_weights),
					   .outputs = NEW_ZERO(job, float, network->n_units)};
	double squares = 0;
	double errors = 0;

	for (size_t k = 0; k < (size_t) N_ROWS * network->n_inputs; k++)
		example.inputs[k] = (int16_t) (random_centred(5, k) / INPUT_STEP);
	example_gradient(network, &example, scratch, &gradient);
	for (size_t k = 0; k < n_weights + network->n_units; k += k < n_weights ? 37 : 1)
	{
		float *parameter = k < n_weights ? &network->weights[k] : &network->outputs[k - n_weights];
		double slope = k < n_weights ? gradient.weights[k] : gradient.outputs[k - n_weights];
		float value = *parameter;
		double rise;

		*parameter = value + step;
		rise = example_gradient(network, &example, scratch, &ignored);
		*parameter = value - step;
		rise -= example_gradient(network, &example, scratch, &ignored);
		*parameter = value;
		squares += slope * slope;
		errors += pow(rise / (2 * step) - slope, 2);
	}
	CHECK_NEAR(sqrt(errors / squares), 0, 0.01,
			   check_name("kernels %d give the loss's gradient", set));
}

/* With all logits 0, three misses and a hit: log(4) + 0.01 log(4 / 1)^2. */
static void
test_loss(Job *job, Network network)
{
	Example example = {
		0, 2, 0, 2, 1, 1, 0, (uint8_t[]){3, 0}, NEW_ZERO_ROWS(job, int16_t, 2, network.n_inputs)};
	float *scratch = NEW_ROWS(job, float, MAX_DESCRIBED, network.n_inputs + network.n_units);

	CHECK_NEAR(example_gradient(&network, &example, scratch, &network),
			   log(4) + 0.01 * log(4) * log(4), 1e-6, "a sampled row stands for several");
}

int
main(void)
{
	Job *job = job_create(1, NULL, NULL);
	Network network = fixture_network(job, 48);

	blas_load(job);
	for (InstructionSet set = INSTRUCTIONS_PORTABLE; set <= INSTRUCTIONS_AVX512; set++)
	{
		instructions_limit(set);
		test_logit(&network, set);
		test_gradient(job, &network, set);
	}
	test_loss(job, network);
	job_destroy(job);
	return checks_done();
}
