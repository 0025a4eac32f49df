/*
 * network.c
 *		Trains the second stage's network on lists with known hits.
 *
 * A contest is a softmax over rows, and its loss the mean of -log(chance) over its hits.
 * That leaves each user's logits free to shift together.  A small penalty holds the
 * candidates' sum of exp(logit) near their number of hits, so that a score is a chance.
 *
 * The members learn side by side, each on one thread, by Adam with decoupled weight
 * decay (Loshchilov and Hutter 2019) and a rate that falls to 0.
 */
#include "core/train/network.h"

#include "core/base/parallel.h"
#include "core/base/random.h"
#include "core/base/sort.h"
#include "core/base/tally.h"
#include "core/math/blas.h"

#define MISSED_WEIGHT 0.15F
#define LEVEL_PENALTY 0.01F

#define LISTS_PER_STEP 32
#define EPOCHS 10
#define LEAST_STEPS 800
#define MOST_STEPS 3000
#define STEPS_PER_ROUND 32

#define RATE 0.01F
#define WEIGHT_DECAY 0.07F
#define MEAN_DECAY 0.9F
#define SQUARE_DECAY 0.99F

/* A feature that is 0 in all but so few rows of the sample teaches only noise. */
#define LEAST_ROWS 8

Status
network_create(Job *job, Network *network)
{
	*network = (Network){
		.inputs = NEW_ZERO(job, uint32_t, MAX_INPUTS),
		.scales = NEW_ZERO(job, float, MAX_INPUTS),
		.means = NEW_ZERO(job, float, MAX_INPUTS),
		.gains = NEW_ZERO(job, float, MAX_INPUTS),
		.weights = NEW_ROWS(job, float, MAX_INPUTS, MEMBERS *MEMBER_UNITS),
		.outputs = NEW(job, float, MEMBERS *MEMBER_UNITS),
	};
	return job->status;
}

static void
choose_input(Job *job, const Features *sample, size_t count, Feature feature, float *magnitudes,
			 Network *network)
{
	size_t n_magnitudes = 0;
	bool varies = false;
	float first = NAN;

	for (size_t row = 0; row < count; row++)
	{
		magnitudes[n_magnitudes] = fabsf(sample[row][feature]);
		n_magnitudes += isnormal(sample[row][feature]) != 0;
		varies |= islessgreater(sample[row][feature], first);
		first = isnan(first) ? sample[row][feature] : first;
	}
	if (!varies || n_magnitudes < LEAST_ROWS)
		return;
	network->scales[network->n_inputs] = 1 / quantile(job, magnitudes, n_magnitudes, 0.5);
	network->inputs[network->n_inputs++] = feature;
}

/* The first input is the constant 1, and those that pad the rest are 0. */
Status
network_choose_inputs(Job *job, const Features *sample, size_t count, Network *network)
{
	float *magnitudes = NEW(job, float, count + 1);
	Tally tallies[MAX_INPUTS] = {0};
	uint32_t used;

	network_create(job, network);
	network->n_inputs = 1;
	for (Feature feature = 0; feature < N_FEATURES && job_poll(job) == JOB_OK; feature++)
		choose_input(job, sample, count, feature, magnitudes, network);
	if (job_failed(job))
		return job->status;
	used = network->n_inputs;
	network->n_inputs = PADDED(used);

	for (uint32_t k = 0; k < used; k++)
		network->gains[k] = 1;
	for (size_t row = 0; row < count; row++)
	{
		float inputs[MAX_INPUTS];

		network_kernels()->encode(network, sample[row], inputs);
		for (uint32_t k = 0; k < used; k++)
			if (!isnan(sample[row][network->inputs[k]]))
				tally_add(&tallies[k], inputs[k]);
	}
	network->means[0] = -1;
	for (uint32_t k = 1; k < used; k++)
	{
		network->means[k] = (float) tallies[k].mean;
		network->gains[k] = (float) (1 / MAX(tally_deviation(&tallies[k]), 0.25));
	}
	job_free(job, magnitudes);
	return job->status;
}

/* Returns the loss of a contest of so many rows, and adds to the slopes of their logits. */
static double
hold_contest(const float *logits, const uint8_t *misses, uint32_t count, float weight, float level,
			 float *slopes)
{
	float masses[MAX_DESCRIBED];
	float greatest = -INFINITY;
	float hit_logits = 0;
	float total = 0;
	float hits = 0;
	float excess;

	for (uint32_t row = 0; row < count; row++)
	{
		greatest = MAX(greatest, logits[row]);
		hits += misses[row] == 0;
		hit_logits += misses[row] == 0 ? logits[row] : 0;
	}
	if (hits == 0)
		return 0;
	for (uint32_t row = 0; row < count; row++)
		total += masses[row] = MAX(misses[row], 1) * expf(MAX(logits[row] - greatest, -30));
	excess = isnan(level) ? 0 : greatest + logf(total) - level;
	for (uint32_t row = 0; row < count; row++)
		slopes[row] += weight * ((1 + 2 * LEVEL_PENALTY * excess) / total * masses[row] -
								 (misses[row] == 0 ? 1 / hits : 0));
	return weight * (greatest + logf(total) - hit_logits / hits + LEVEL_PENALTY * excess * excess);
}

double
example_gradient(const Network *network, const Example *example, float *scratch,
				 const Network *gradient)
{
	size_t n_rows = example->n_rows;
	size_t n_inputs = network->n_inputs;
	size_t n_units = network->n_units;
	uint32_t first = example->n_candidates;
	float *inputs = scratch;
	float *hidden = scratch + n_rows * n_inputs;
	float logits[MAX_DESCRIBED];
	float slopes[MAX_DESCRIBED] = {0};
	double loss;

	network_kernels()->unpack(example->inputs, n_rows * n_inputs, inputs);
	blas_gemm(AS_IS, AS_IS, n_rows, n_units, n_inputs, 1, inputs, n_inputs, network->weights,
			  n_units, 0, hidden, n_units);
	network_kernels()->activate(network, hidden, n_rows, logits);

	loss = hold_contest(logits, example->misses, first + example->n_arbitrary, example->weight,
						example->level, slopes) +
		   hold_contest(logits + first, example->misses + first, n_rows - first, MISSED_WEIGHT, NAN,
						slopes + first);

	network_kernels()->propagate(network, hidden, n_rows, slopes, gradient->outputs);
	blas_gemm(TRANSPOSED, AS_IS, n_inputs, n_units, n_rows, 1, inputs, n_inputs, hidden, n_units, 1,
			  gradient->weights, n_units);
	return loss;
}

void
example_logits(const Network *network, const Example *example, float *logits)
{
	float inputs[MAX_INPUTS];

	for (uint32_t row = 0; row < example->n_candidates; row++)
	{
		network_kernels()->unpack(example->inputs + (size_t) row * network->n_inputs,
								  network->n_inputs, inputs);
		logits[row] = network_kernels()->logit(network, inputs);
	}
}

/* One member's learning.  Each array of parameters holds the weights and then the outputs. */
typedef struct Learner
{
	Network *network;
	const Example **examples; /* in the order of this epoch */
	size_t count;
	uint64_t seed;
	size_t drawn;
	uint32_t step;
	uint32_t steps;

	size_t n_parameters;
	float *gradient;
	float *means;
	float *squares;
	float *scratch;
} Learner;

/* Shuffles as it goes, so that each epoch has every example once. */
static const Example *
draw_example(Learner *learner)
{
	size_t place = learner->drawn % learner->count;
	size_t other = place + random_bits(learner->seed, learner->drawn++) % (learner->count - place);
	const Example *example = learner->examples[other];

	learner->examples[other] = learner->examples[place];
	return learner->examples[place] = example;
}

static void
take_step(Learner *learner)
{
	const Network *network = learner->network;
	Network gradient = {.weights = learner->gradient,
						.outputs = learner->gradient + (network->outputs - network->weights)};
	float rate = RATE * (1 - (float) learner->step / (float) learner->steps);
	float done = (float) ++learner->step;
	float unbiased = sqrtf(1 - powf(SQUARE_DECAY, done)) / (1 - powf(MEAN_DECAY, done));

	memset(learner->gradient, 0, learner->n_parameters * sizeof(float));
	for (int k = 0; k < LISTS_PER_STEP; k++)
		example_gradient(network, draw_example(learner), learner->scratch, &gradient);
	for (size_t k = 0; k < learner->n_parameters; k++)
	{
		float slope = learner->gradient[k] + 1e-12F; /* which keeps denormal numbers out */

		learner->means[k] += (1 - MEAN_DECAY) * (slope - learner->means[k]);
		learner->squares[k] += (1 - SQUARE_DECAY) * (slope * slope - learner->squares[k]);
		network->weights[k] -=
			rate * (unbiased * learner->means[k] / (sqrtf(learner->squares[k]) + 1e-6F) +
					WEIGHT_DECAY * network->weights[k]);
	}
}

static void
learn_round(void *argument, size_t member, size_t end, int thread)
{
	Learner *learner = (Learner *) argument + member;

	for (int k = 0; k < STEPS_PER_ROUND && learner->step < learner->steps; k++)
		take_step(learner);
}

static Learner
learner_create(Job *job, const Example *examples, size_t count, uint32_t group, uint64_t seed,
			   Network *network)
{
	size_t n_weights = (size_t) network->n_inputs * MEMBER_UNITS;
	Learner learner = {
		network,
		NEW(job, const Example *, count),
		.seed = seed,
		.n_parameters = n_weights + MEMBER_UNITS,
		.gradient = NEW(job, float, n_weights + MEMBER_UNITS),
		.means = NEW_ZERO(job, float, n_weights + MEMBER_UNITS),
		.squares = NEW_ZERO(job, float, n_weights + MEMBER_UNITS),
		.scratch = NEW_ROWS(job, float, MAX_DESCRIBED, network->n_inputs + MEMBER_UNITS),
	};

	network->n_units = MEMBER_UNITS;
	network->weights = NEW(job, float, learner.n_parameters);
	if (job_failed(job))
		return learner;
	network->outputs = network->weights + n_weights;
	for (size_t k = 0; k < n_weights; k++)
		network->weights[k] = 0.5F * random_centred(~seed, k) / sqrtf((float) network->n_inputs);
	for (size_t unit = 0; unit < MEMBER_UNITS; unit++)
		network->outputs[unit] = unit % ROW_ALIGNMENT == 0 ? 0.5F : unit % 2 == 0 ? 0.1F : -0.1F;

	for (size_t k = 0; k < count; k++)
		if (examples[k].n_rows > 0 && examples[k].group != group)
			learner.examples[learner.count++] = &examples[k];
	if (learner.count > 0)
		learner.steps =
			(uint32_t) MIN(MAX(EPOCHS * learner.count / LISTS_PER_STEP, LEAST_STEPS), MOST_STEPS);
	return learner;
}

Status
members_learn(Job *job, const Example *examples, size_t count, uint64_t seed,
			  Network members[MEMBERS])
{
	Learner learners[MEMBERS];
	uint32_t steps = 0;

	for (uint32_t member = 0; member < MEMBERS; member++)
	{
		learners[member] = learner_create(job, examples, count, member, random_bits(seed, member),
										  &members[member]);
		steps = MAX(steps, learners[member].steps);
	}
	blas_load(job);
	for (uint32_t step = 0; step < steps && job_progress(job, "learning", step, steps) == JOB_OK;
		 step += STEPS_PER_ROUND)
		parallel_for(job, MEMBERS, 1, learn_round, learners);
	return job->status;
}

void
members_merge(const Network members[MEMBERS], Network *network)
{
	size_t size = members->n_inputs * sizeof(float);

	network->n_inputs = members->n_inputs;
	memcpy(network->inputs, members->inputs, size);
	memcpy(network->scales, members->scales, size);
	memcpy(network->means, members->means, size);
	memcpy(network->gains, members->gains, size);

	network->n_units = MEMBERS * MEMBER_UNITS;
	for (size_t unit = 0; unit < network->n_units; unit++)
	{
		const Network *member = &members[unit / MEMBER_UNITS];

		for (size_t k = 0; k < network->n_inputs; k++)
			network->weights[k * network->n_units + unit] =
				member->weights[k * MEMBER_UNITS + unit % MEMBER_UNITS];
		network->outputs[unit] = member->outputs[unit % MEMBER_UNITS] / MEMBERS;
	}
}
