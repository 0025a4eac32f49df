/*
 * inputs.c
 *		Stores what a model needs to read kinds of event and users' attributes.
 */
#include "core/model/inputs.h"

#include "core/data/tokeniser.h"
#include "core/model/model.h"

void
archive_kinds(Archive *archive, Model *model)
{
	Kinds *kinds = &model->kinds;

	archive_ids(archive, &kinds->names);
	if (!archive_require(archive,
						 model->feedback == FEEDBACK_EVENTS && kinds->names.kind == ID_TEXT &&
							 kinds_present(kinds) && kinds->names.count <= MAX_KINDS,
						 "its kinds of event are wrong"))
		return;
	archive_count(archive, &kinds->targets, kinds_all(kinds));
	archive_require(archive, kinds->targets != 0, "no kind of event is a target");
	archive_count(archive, &kinds->commonest, kinds->names.count - 1);
	for (uint32_t kind = 0; kind < kinds->names.count; kind++)
		archive_float_within(archive, &kinds->scales[kind], 0, MAX_KIND_SCALE);
	archive->kinds = kinds;
}

static void
archive_names(Archive *archive, Ids *names, uint32_t most)
{
	archive_ids(archive, names);
	archive_require(archive, names->kind == ID_TEXT && names->count <= most,
					"its attributes are wrong");
	for (uint32_t k = 0; archive_checking(archive) && k < names->count; k++)
		archive_require(archive, is_valid_utf8(ids_get(names, k).key), "an attribute is not text");
}

static bool
knots_are_in_order(const Attributes *attributes)
{
	const uint32_t *first = attributes->first_knots;
	bool valid = first[0] == 0;

	/* A fall wraps round to too many knots. */
	for (uint32_t q = 0; q < attributes->quantities.count; q++)
		valid &= first[q + 1] - first[q] <= MAX_KNOTS;
	for (uint32_t q = 0; valid && q < attributes->quantities.count; q++)
		for (uint32_t k = first[q] + 1; k < first[q + 1]; k++)
			valid &= attributes->knots[k - 1] < attributes->knots[k];
	return valid;
}

void
archive_attributes(Archive *archive, Model *model)
{
	Attributes *attributes = &model->attributes;
	uint32_t n_knots;

	archive_names(archive, &attributes->values, MAX_ATTRIBUTES);
	archive_names(archive, &attributes->quantities, MAX_QUANTITIES);
	archive_indexes(archive, &attributes->first_knots, attributes->quantities.count + 1,
					MAX_ATTRIBUTES - attributes->values.count + 1);
	if (!archive_ok(archive))
		return;
	n_knots = attributes->first_knots[attributes->quantities.count];
	archive_floats(archive, &attributes->knots, n_knots);
	attributes->n_columns = attributes->values.count + n_knots;
	if (archive_checking(archive))
		archive_require(archive, attributes->n_columns > 0 && knots_are_in_order(attributes),
						"its attributes are wrong");
}

void
inputs_prepare(Job *job, Model *model)
{
	if (kinds_present(&model->kinds))
		ids_prepare(job, &model->kinds.names);
	if (model->attributes.n_columns > 0)
	{
		ids_prepare(job, &model->attributes.values);
		ids_prepare(job, &model->attributes.quantities);
	}
}
