/*
 * second_stage.h
 *		Learns auto's second stage on a fold, and tries it there.
 */
#ifndef RECSYS_TUNE_SECOND_STAGE_H
#define RECSYS_TUNE_SECOND_STAGE_H

#include "core/eval/fold.h"

/* A network with arrays of its own, which outlasts the fold that it was learnt on. */
typedef struct Learnt
{
	double pace; /* for fit_traits */
	Network network;
} Learnt;

/*
 * For a training whose first stage is settled.  Fits that on a fold, learns a network
 * unless the option rerank is false, and settles the option if it is open.  The network
 * has units only if it is to serve.  validation may be NULL.
 */
extern Status learn_second_stage(Training *training, Learnt *learnt, Validation *validation);

#endif
