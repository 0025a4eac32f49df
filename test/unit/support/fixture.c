/*
 * Datasets for the core's unit tests.
 */
#include "support/fixture.h"

#include <stdio.h>

#include "core/base/random.h"
#include "core/score/newcomer.h"
#include "core/train/network.h"
#include "core/train/trainers.h"

#define TASTES 4

Dataset
fixture_dataset(Job *job, Feedback feedback, const FixtureRow *rows, size_t count)
{
	DatasetShape shape = {feedback, ID_INTEGER, ID_INTEGER, .has_values = true};
	Dataset dataset = {0};
	DatasetBuilder *builder;

	for (size_t k = 0; k < count; k++)
		shape.has_times |= rows[k].day != 0;
	builder = dataset_begin(job, &shape);
	if (builder == NULL)
		return dataset;
	for (size_t k = 0; k < count; k++)
		dataset_add(builder, &(Id){.number = rows[k].user}, &(Id){.number = rows[k].item},
					rows[k].value, rows[k].day * (int64_t) MICROSECONDS_PER_DAY);
	dataset_finish(builder, &dataset, NULL);
	return dataset;
}

FixtureRow *
fixture_rows(Job *job, Feedback feedback, uint32_t n_users, uint32_t n_items, size_t count,
			 bool has_times, uint64_t seed)
{
	FixtureRow *rows = NEW(job, FixtureRow, count);

	for (size_t k = 0; rows != NULL && k < count; k++)
	{
		uint64_t bits = random_bits(seed, 2 * k);
		float place = random_unit(seed, 2 * k + 1);
		int64_t user = (int64_t) (bits % n_users);
		int64_t item = (int64_t) (place * place * (float) n_items);
		bool to_taste;

		if (bits >> 62 != 0)
			item = MIN(item - item % TASTES + user % TASTES, n_items - 1);
		to_taste = item % TASTES == user % TASTES;

		rows[k] = (FixtureRow){user, item, (float) (1 + 2 * to_taste + (bits >> 40) % 3),
							   has_times ? 1 + (int64_t) (bits >> 48) % 365 : 0};
		if (feedback == FEEDBACK_LIKES)
			rows[k].value = rows[k].value > 3 ? 1 : 0;
	}
	return rows;
}

Dataset
fixture_random(Job *job, Feedback feedback, uint32_t n_users, uint32_t n_items, size_t count,
			   uint64_t seed)
{
	FixtureRow *rows = fixture_rows(job, feedback, n_users, n_items, count, false, seed);

	return fixture_dataset(job, feedback, rows, rows != NULL ? count : 0);
}

void
describe_in_words(CatalogueBuilder *builder, int64_t id)
{
	float features[] = {(float) (id % TASTES), (float) (id % 7)};
	char text[96];
	int length = snprintf(text, sizeof(text), "taste%d colour%d size%d", (int) (id % TASTES),
						  (int) (id % 5), (int) (id % 11));

	catalogue_add_text(builder, (Bytes){text, (uint32_t) length});
	catalogue_add_features(builder, features, LENGTH_OF(features));
}

void
describe_by_embedding(CatalogueBuilder *builder, int64_t id)
{
	double numbers[FIXTURE_EMBEDDING_SIZE];

	for (uint64_t i = 0; i < LENGTH_OF(numbers); i++)
		numbers[i] = 0.3 + random_centred(~(uint64_t) (id % TASTES), i) +
					 0.5 * random_centred((uint64_t) id, i);
	catalogue_add_embedding(builder, numbers, LENGTH_OF(numbers));
}

void
describe_both_ways(CatalogueBuilder *builder, int64_t id)
{
	describe_in_words(builder, id);
	describe_by_embedding(builder, id);
}

void
fixture_catalogue(Job *job, Dataset *dataset, Describer describe)
{
	Catalogue *catalogue = NEW(job, Catalogue, 1);
	CatalogueBuilder *builder = catalogue_begin(job, NULL, NULL);

	if (job_failed(job))
		return;
	for (uint32_t item = 0; item < dataset->items.count; item++)
	{
		catalogue_add_row(builder, item);
		describe(builder, dataset->items.numbers[item]);
	}
	catalogue_finish(builder, NULL, dataset->items.count, catalogue);
	dataset->catalogue = catalogue;
}

const Description *
fixture_newcomer(Scorer *scorer, Describer describe, int64_t id)
{
	CatalogueBuilder *builder = catalogue_begin(scorer->job, NULL, &scorer->model->content.terms);
	Catalogue catalogue;

	if (builder == NULL)
		return NULL;
	catalogue_add_row(builder, 0);
	describe(builder, id);
	if (catalogue_finish(builder, NULL, 1, &catalogue) != JOB_OK)
		return NULL;
	return describe_newcomer(scorer, &catalogue, scorer->job);
}

uint32_t
fixture_index(const Ids *ids, int64_t id)
{
	for (uint32_t index = 0; index < ids->count; index++)
		if (ids->numbers[index] == id)
			return index;
	return NO_INDEX;
}

Status
fixture_train(Job *job, const Dataset *dataset, AlgorithmId algorithm, const Options *options,
			  Model *model)
{
	Settings settings;

	return train_model(job, dataset, algorithm, options, &settings, model, NULL);
}

Model
fixture_model(Job *job, const Dataset *dataset, AlgorithmId algorithm)
{
	Options options;
	Model model;

	options_init(&options);
	fixture_train(job, dataset, algorithm, &options, &model);
	return model;
}

void
fixture_add_signal(Job *job, const Dataset *dataset, Model *model)
{
	SimilaritySettings settings = similarity_defaults(SIMILARITY_JACCARD, false);
	Estimator *estimator = model->ranker.prior != NULL ? &model->ranker : &model->predictor;
	Matrix values;

	settings.neighbours = 5;
	if (log_to_values(job, &dataset->log, &values) == JOB_OK)
		find_similar_items(job, &values, &settings,
						   &estimator_add_neighbours(estimator, NEIGHBOURS_ITEM_SUM)->items);
}

Network
fixture_network(Job *job, uint32_t n_units)
{
	Network network;

	if (network_create(job, &network) != JOB_OK)
		return (Network){0};
	network.n_inputs = PADDED(N_FEATURES);
	network.n_units = n_units;
	for (uint32_t k = 0; k < network.n_inputs; k++)
	{
		network.inputs[k] = k % N_FEATURES;
		network.scales[k] = 1 + random_unit(1, k);
		network.means[k] = random_centred(2, k);
		network.gains[k] = 0.5F + random_unit(3, k);
	}
	for (uint32_t k = 0; k < network.n_inputs * n_units; k++)
		network.weights[k] = 0.1F * random_centred(4, k);
	for (uint32_t unit = 0; unit < n_units; unit++)
		network.outputs[unit] = 0.2F * random_centred(5, unit);
	return network;
}

void
fixture_add_second_stage(Job *job, const Dataset *dataset, Model *model)
{
	if (!job_failed(job) && fit_traits(&(Training){job, dataset, NULL, model},
									   dataset->log.times != NULL ? 30 : 0) == JOB_OK)
		model->second_stage.network = fixture_network(job, ROW_ALIGNMENT);
}
