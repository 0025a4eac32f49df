/*
 * moments.h
 *		Every user's trail, as a matrix of moments by items.
 */
#ifndef RECSYS_MOMENTS_H
#define RECSYS_MOMENTS_H

#include "core/train/train.h"

/* A user's moments are consecutive, latest first. */
typedef struct Moments
{
	Matrix items;	 /* each value is a step's share, less if it is old or the user repeats it */
	Matrix places;	 /* the transpose */
	uint32_t *users; /* by moment */
} Moments;

extern Status moments_create(Job *job, const Model *model, const Log *log, Moments *moments);
extern void moments_free(Job *job, Moments *moments);

#endif
