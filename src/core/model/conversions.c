/*
 * conversions.c
 *		Tells a pair's targets from what led to them, and stores the conversions.
 */
#include "core/model/model.h"

PairPart
pair_part(const Kinds *kinds, const Events *events, const Pair *pair, bool targets)
{
	PairPart part = {0, INT64_MAX, TIME_UNKNOWN};

	for (uint32_t k = pair->first; k < pair->end; k++)
		if (event_is_target(events, k) == targets && event_value(events, k) > 0)
		{
			part.worth = MAX(part.worth, event_worth(kinds, events, k));
			part.first = MIN(part.first, event_time(events, k));
			part.last = event_time(events, k);
		}
	return part;
}

bool
pair_is_led(const Kinds *kinds, const Events *events, const Pair *pair)
{
	PairPart others = pair_part(kinds, events, pair, false);

	return others.worth > 0 && others.first <= pair_part(kinds, events, pair, true).first;
}

void
archive_conversions(Archive *archive, Model *model)
{
	Conversions *conversions = &model->conversions;
	uint32_t n_items = model->items.count;

	conversions->present =
		archive_require(archive, kinds_present(&model->kinds), "it has conversions and no kinds");
	for (uint32_t kind = 0; kind < model->kinds.names.count; kind++)
	{
		archive_float_within(archive, &conversions->rates[kind], 0, 1);
		archive_float_within(archive, &conversions->delays[kind], 0, FLT_MAX);
		archive_count(archive, &conversions->groups[kind], N_KIND_GROUPS - 1);
	}
	if (!archive_present(archive, conversions->traits != NULL))
		return;
	archive_floats_within(archive, &conversions->traits, (uint64_t) n_items * N_KIND_TRAITS, 0,
						  MAX_SIMILARITY);
	for (WalkStart start = 0; start < N_WALKS; start++)
		archive_matrix_within(archive, &conversions->walks[start], n_items, n_items,
							  MAX_SIMILARITY);
}
