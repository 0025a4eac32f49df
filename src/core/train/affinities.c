/*
 * affinities.c
 *		Regresses the items on the users' attributes.
 */
#include "core/train/trainers.h"

Status
fit_affinities(Training *training)
{
	return training->job->status;
}
