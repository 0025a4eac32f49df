/*
 * analogues.h
 *		Finds the analogues of a model's new items, and learns what they are worth.
 */
#ifndef RECSYS_TRAIN_ANALOGUES_H
#define RECSYS_TRAIN_ANALOGUES_H

#include "core/model/description.h"
#include "core/train/train.h"

/* For a prepared model.  Their weight stays 0. */
extern Status fit_analogues(Training *training);

/*
 * Known items disguised as newcomers.  What became of them is known, so they show how a model
 * should score an item that has nothing but its description.
 */
typedef struct Decoys
{
	Newcomers newcomers;
	uint32_t *numbers;	 /* as newcomers */
	uint32_t *items;	 /* the model's own for each, rising */
	uint32_t n_eligible; /* the items that they are a sample of */
} Decoys;

/* decoys.c: an even sample of the items that are not cold; none without analogues. */
extern Status decoys_create(Job *job, const Model *model, uint32_t most, Decoys *decoys);

/* Sets the analogues' weight, for a ranker that has p alone, and so typical a score. */
extern Status weigh_analogues(Job *job, const Model *unblended, const Log *log, float typical,
							  Analogues *analogues);

#endif
