/*
 * present.h
 *		The moment from which a log's ages are measured.
 */
#ifndef RECSYS_PRESENT_H
#define RECSYS_PRESENT_H

#include "core/data/log.h"

/* The latest time that is not a stray's; 0 without times.  All later events are strays. */
extern int64_t log_latest_time(Job *job, const Log *log);

#endif
