/*
 * Datasets for the core's unit tests.
 */
#ifndef RECSYS_TEST_FIXTURE_H
#define RECSYS_TEST_FIXTURE_H

#include "core/data/catalogue.h"
#include "core/list/list.h"
#include "core/tune/auto.h"

typedef struct FixtureRow
{
	int64_t user;
	int64_t item;
	float value;
	int64_t day; /* all 0 for a dataset without times */
} FixtureRow;

extern Dataset fixture_dataset(Job *job, Feedback feedback, const FixtureRow *rows, size_t count);

/*
 * count seeded rows, repeats among them.  Users and items fall into four tastes,
 * and low item ids are the more popular.  Weights and ratings are from 1 to 5.
 */
extern FixtureRow *fixture_rows(Job *job, Feedback feedback, uint32_t n_users, uint32_t n_items,
								size_t count, bool has_times, uint64_t seed);

/* The dataset of those rows, without times. */
extern Dataset fixture_random(Job *job, Feedback feedback, uint32_t n_users, uint32_t n_items,
							  size_t count, uint64_t seed);

/* Adds to a catalogue's row what is said of the item with this id. */
typedef void (*Describer)(CatalogueBuilder *builder, int64_t id);

/* A few words of its taste, and two features. */
extern void describe_in_words(CatalogueBuilder *builder, int64_t id);

/* An embedding that lies near those of its taste. */
#define FIXTURE_EMBEDDING_SIZE 20
extern void describe_by_embedding(CatalogueBuilder *builder, int64_t id);
extern void describe_both_ways(CatalogueBuilder *builder, int64_t id);

/* Gives the dataset a catalogue of all its items. */
extern void fixture_catalogue(Job *job, Dataset *dataset, Describer describe);

/* What a model makes of an item that it has never seen; NULL for nothing. */
extern const Description *fixture_newcomer(Scorer *scorer, Describer describe, int64_t id);

/* train_model, without validation. */
extern Status fixture_train(Job *job, const Dataset *dataset, AlgorithmId algorithm,
							const Options *options, Model *model);

/* The same with the default options. */
extern Model fixture_model(Job *job, const Dataset *dataset, AlgorithmId algorithm);

/* Gives a trained model's ranker, or else its predictor, one more signal: Jaccard neighbours. */
extern void fixture_add_signal(Job *job, const Dataset *dataset, Model *model);

/* A network of so many units that reads every feature, with random weights. */
extern Network fixture_network(Job *job, uint32_t n_units);

/* Gives a trained model that has a ranker a second stage with such a network. */
extern void fixture_add_second_stage(Job *job, const Dataset *dataset, Model *model);

/* The index of an integer id, or NO_INDEX. */
extern uint32_t fixture_index(const Ids *ids, int64_t id);

#endif
