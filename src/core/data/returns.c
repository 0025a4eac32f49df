/*
 * returns.c
 *		Leaves out of a dataset what was taken back, and whoever is then left with nothing.
 */
#include "core/data/dataset.h"

Status
dataset_drop_empty_users(Job *job, Dataset *dataset)
{
	Log *log = &dataset->log;
	uint8_t *keep = NEW(job, uint8_t, log->n_users);
	uint32_t kept = 0;

	if (keep == NULL)
		return job->status;
	for (uint32_t user = 0; user < log->n_users; user++)
	{
		keep[user] = log->starts[user + 1] > log->starts[kept];
		if (keep[user] != 0)
			log->starts[++kept] = log->starts[user + 1];
	}
	log->n_users = kept;
	ids_keep(&dataset->users, keep);
	if (dataset->user_attributes.starts != NULL)
		attributes_keep_rows(job, &dataset->user_attributes, keep, &dataset->user_attributes);
	job_free(job, keep);
	return job->status;
}

/* Sets the byte of each item that some user has kept. */
static void
mark_kept_items(Job *job, const Log *log, uint8_t *keep)
{
	for (uint32_t user = 0; user < log->n_users && !job_stops_at(job, user * 64UL); user++)
	{
		Events events = log_events(log, user);
		Pair pair = {0};

		while (events_next_pair(log->feedback, &events, &pair))
			keep[pair.item] = 1;
	}
}

/* Drops the events of the items whose byte in keep is 0. */
static Status
drop_events(Job *job, Log *log, const uint8_t *keep)
{
	uint8_t *wanted = NEW(job, uint8_t, log_size(log));
	bool all = true;
	Log selected;

	for (uint64_t k = 0; wanted != NULL && k < log_size(log) && !job_stops_at(job, k); k++)
	{
		wanted[k] = keep[log->items[k]];
		all &= wanted[k];
	}
	if (!all && log_select(job, log, wanted, 1, &selected) == JOB_OK)
	{
		log_free(job, log);
		*log = selected;
	}
	job_free(job, wanted);
	return job->status;
}

Status
log_drop_unkept_items(Job *job, Log *log, uint8_t *keep)
{
	mark_kept_items(job, log, keep);
	return drop_events(job, log, keep);
}

Status
dataset_without_returns(Job *job, const Dataset *dataset, Dataset *kept)
{
	*kept = *dataset;
	if (!log_takes_back(&dataset->log) ||
		log_without_returns(job, &dataset->log, &kept->log) != JOB_OK ||
		ids_copy(job, &dataset->users, &kept->users) != JOB_OK)
		return job->status;
	return dataset_drop_empty_users(job, kept);
}
