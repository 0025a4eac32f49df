/*
 * json.c
 *		Writes a flat JSON object.
 */
#include "core/base/json.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void
append(Json *json, const char *text)
{
	size_t length = strlen(text);
	size_t size = json->length + length + 1;
	char *grown = job_resize(json->job, json->text, size, 1);

	if (grown == NULL)
		return;
	memcpy(grown + json->length, text, length + 1);
	json->text = grown;
	json->length += length;
}

static void
append_member(Json *json, const char *key, const char *value)
{
	append(json, json->length == 0 ? "{\"" : ", \"");
	append(json, key);
	append(json, "\": ");
	append(json, value);
}

void
json_number(Json *json, const char *key, double value)
{
	char text[32] = "null";

	for (int digits = DBL_DIG; isfinite(value) && digits <= DBL_DECIMAL_DIG; digits++)
	{
		snprintf(text, sizeof(text), "%.*g", digits, value);
		if (strtod(text, NULL) == value)
			break;
	}
	append_member(json, key, text);
}

void
json_string(Json *json, const char *key, const char *value)
{
	append_member(json, key, "\"");
	for (; *value != '\0'; value++)
	{
		char text[8] = {*value};

		if ((unsigned char) *value < ' ' || *value == '"' || *value == '\\')
			snprintf(text, sizeof(text), "\\u%04x", (unsigned char) *value);
		append(json, text);
	}
	append(json, "\"");
}

void
json_boolean(Json *json, const char *key, bool value)
{
	append_member(json, key, value ? "true" : "false");
}

char *
json_end(Json *json)
{
	append(json, json->length == 0 ? "{}" : "}");
	return job_failed(json->job) ? NULL : json->text;
}
