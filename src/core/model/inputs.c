/*
 * inputs.c
 *		Stores what a model needs to read kinds of event and users' attributes.
 */
#include "core/model/inputs.h"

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

void
archive_attributes(Archive *archive, Model *model)
{
}

void
inputs_prepare(Job *job, Model *model)
{
	if (kinds_present(&model->kinds))
		ids_prepare(job, &model->kinds.names);
}
