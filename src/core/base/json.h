/*
 * json.h
 *		Writes a flat JSON object.
 */
#ifndef RECSYS_JSON_H
#define RECSYS_JSON_H

#include "core/base/job.h"

typedef struct Json
{
	Job *job;
	char *text;
	size_t length;
} Json;

static inline Json
json_begin(Job *job)
{
	return (Json){.job = job};
}

/* A number reads back exactly.  One that is not finite is written as null. */
extern void json_number(Json *json, const char *key, double value);
extern void json_string(Json *json, const char *key, const char *value);
extern void json_boolean(Json *json, const char *key, bool value);

/* Returns a string of the job's, or NULL if the job failed. */
extern char *json_end(Json *json);

#endif
