/*
 * Datasets for the core's unit tests.
 */
#ifndef RECSYS_TEST_FIXTURE_H
#define RECSYS_TEST_FIXTURE_H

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

/* Gives each item of the dataset a few words of its taste, and two features. */
extern void fixture_catalogue(Job *job, Dataset *dataset);

/* train_model, without validation. */
extern Status fixture_train(Job *job, const Dataset *dataset, AlgorithmId algorithm,
							const Options *options, Model *model);

/* Gives a trained model's ranker, or else its predictor, one more signal: Jaccard neighbours. */
extern void fixture_add_signal(Job *job, const Dataset *dataset, Model *model);

/* A network of so many units that reads every feature, with random weights. */
extern Network fixture_network(Job *job, uint32_t n_units);

/* Gives a trained model that has a ranker a second stage with such a network. */
extern void fixture_add_second_stage(Job *job, const Dataset *dataset, Model *model);

/* The index of an integer id, or NO_INDEX. */
extern uint32_t fixture_index(const Ids *ids, int64_t id);

#endif
