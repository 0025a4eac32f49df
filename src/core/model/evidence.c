/*
 * evidence.c
 *		The stored fields of a model's trust in items and histories.
 */
#include "core/model/model.h"

void
archive_item_evidence(Archive *archive, Model *model)
{
	ItemEvidence *evidence = &model->evidence;

	archive_count(archive, &evidence->cold_users, MAX_IDS);
	archive_count(archive, &evidence->known_users, 2 * MAX_IDS);
	archive_require(archive, evidence->known_users > evidence->cold_users, "a cold item is known");
	archive_count(archive, &evidence->min_support, MAX_IDS);
	archive_float_within(archive, &evidence->shrinkage, 0, FLT_MAX);
}

void
archive_short_history(Archive *archive, Model *model)
{
	ShortHistory *weights = &model->short_history;

	archive_require(archive, model->ranker.prior != NULL, "short histories have no ranker");
	archive_float_within(archive, &weights->prior_weight, 0, FLT_MAX);
	archive_float_within(archive, &weights->half_length, 1, FLT_MAX);
	archive_float_within(archive, &weights->content_weight, 0, FLT_MAX);
	archive_float_within(archive, &weights->cold_weight, 0, FLT_MAX);
	archive_count(archive, &weights->full_length, MAX_IDS);
	archive_float_within(archive, &weights->cold_history_weight, 0, FLT_MAX);
}

void
archive_dislikes(Archive *archive, Model *model)
{
	archive_require(archive, model->feedback != FEEDBACK_EVENTS, "events have no dislikes");
	archive_float(archive, &model->dislikes.below);
	archive_float_within(archive, &model->dislikes.span, FLT_TRUE_MIN, FLT_MAX);
	archive_float_within(archive, &model->dislikes.most, 0, FLT_MAX);
	archive_float_within(archive, &model->dislikes.twin_correlation, 0, 1);
	archive_count(archive, &model->dislikes.most_twins, MAX_TWINS);
}
