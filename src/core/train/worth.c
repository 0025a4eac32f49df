/*
 * worth.c
 *		Learns what each kind of event is worth.
 */
#include "core/train/worth.h"

Status
weigh_kinds(Job *job, Dataset *dataset)
{
	for (uint32_t kind = 0; kind < MAX_KINDS; kind++)
		dataset->kinds.scales[kind] = 1;
	return job->status;
}
