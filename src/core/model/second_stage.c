/*
 * second_stage.c
 *		Stores the second stage.
 */
#include "core/model/model.h"

static_assert(N_FEATURES <= MAX_INPUTS, "a network can read every feature");

static void
archive_width(Archive *archive, uint32_t *width, uint32_t limit)
{
	archive_count(archive, width, limit);
	archive_require(archive, *width > 0 && *width % ROW_ALIGNMENT == 0,
					"a layer of its network has the wrong size");
}

void
archive_second_stage(Archive *archive, Model *model)
{
	SecondStage *stage = &model->second_stage;
	Network *network = &stage->network;

	archive_require(archive, model->ranker.prior != NULL, "its second stage has no ranker");
	archive_float_within(archive, &stage->pace, 0, FLT_MAX);
	archive_floats(archive, &stage->traits, (uint64_t) model->items.count * N_TRAITS);

	archive_width(archive, &network->n_inputs, MAX_INPUTS);
	archive_indexes(archive, &network->inputs, network->n_inputs, N_FEATURES);
	archive_floats_within(archive, &network->scales, network->n_inputs, 0, FLT_MAX);
	archive_floats(archive, &network->means, network->n_inputs);
	archive_floats(archive, &network->gains, network->n_inputs);

	archive_width(archive, &network->n_units, MAX_UNITS);
	archive_floats(archive, &network->weights, (uint64_t) network->n_inputs * network->n_units);
	archive_floats(archive, &network->outputs, network->n_units);
}
