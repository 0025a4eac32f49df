/*
 * conversions.c
 *		Learns how other kinds of event lead to the target.
 */
#include "core/train/trainers.h"

Status
fit_conversions(Training *training)
{
	return training->job->status;
}
