/*
 * novelty.h
 *		How far auto lets new items into its lists.
 */
#ifndef RECSYS_NOVELTY_H
#define RECSYS_NOVELTY_H

#include "core/eval/fold.h"

/* Sets the novelty of a model with analogues that was trained on the fold.  members may be NULL. */
extern double choose_novelty(Job *job, const Fold *fold, Model *model, const Network *members);

#endif
