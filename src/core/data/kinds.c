/*
 * kinds.c
 *		The kinds of event in a log, and what each is worth.
 */
#include "core/data/kinds.h"

uint32_t
kinds_best_target(const Kinds *kinds)
{
	uint32_t best = NO_INDEX;

	for (uint32_t kind = 0; kind < kinds->names.count; kind++)
		if (kind_is_target(kinds, kind) &&
			(best == NO_INDEX || kinds->scales[kind] > kinds->scales[best]))
			best = kind;
	return best;
}

Status
kinds_aim(Job *job, Kinds *kinds, uint32_t targets, Log *log)
{
	kinds->targets = targets;
	for (uint64_t k = 0; k < log_size(log) && !job_stops_at(job, k); k++)
		log->kinds[k] = kind_byte(kinds, KIND_NUMBER(log->kinds[k]));
	return job->status;
}

/* Are all the targets of one also the other's? */
static bool
targets_within(const Kinds *some, const Kinds *others)
{
	int found = 0;

	for (uint32_t a = 0; a < some->names.count; a++)
		for (uint32_t b = 0; b < others->names.count; b++)
			found +=
				kind_is_target(some, a) && kind_is_target(others, b) &&
				bytes_compare(ids_get(&some->names, a).key, ids_get(&others->names, b).key) == 0;
	return found == __builtin_popcount(some->targets);
}

bool
kinds_aim_alike(const Kinds *a, const Kinds *b)
{
	return (kinds_aim_at_all(a) && kinds_aim_at_all(b)) ||
		   (targets_within(a, b) && targets_within(b, a));
}

Status
kinds_translate(Job *job, const Kinds *from, const Kinds *to, Log *log)
{
	uint8_t bytes[MAX_KINDS] = {0};
	double ratios[MAX_KINDS] = {0};

	for (uint32_t kind = 0; kind < from->names.count; kind++)
	{
		Id name = ids_get(&from->names, kind);
		uint32_t other = kinds_present(to) ? ids_find(&to->names, &name) : 0;

		if (other == NO_INDEX || from->scales[kind] == 0)
			continue;
		bytes[kind] = kind_byte(to, other);
		ratios[kind] = (kinds_present(to) ? to->scales[other] : 1.0) / from->scales[kind];
	}
	for (uint64_t k = 0; log->kinds != NULL && k < log_size(log) && !job_stops_at(job, k); k++)
	{
		uint32_t kind = KIND_NUMBER(log->kinds[k]);

		log->values[k] = (float) MAX(MIN(log->values[k] * ratios[kind], MAX_VALUE), -MAX_VALUE);
		log->kinds[k] = bytes[kind];
	}
	if (!kinds_present(to))
		log->kinds = NULL;
	return job->status;
}
