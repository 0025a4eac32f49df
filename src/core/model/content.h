/*
 * content.h
 *		The content form: each item as a unit vector of terms and features.
 */
#ifndef RECSYS_CONTENT_H
#define RECSYS_CONTENT_H

#include "core/model/archive.h"

typedef struct Content
{
	Matrix vectors; /* items by terms; starts is NULL without content */
} Content;

typedef struct Model Model;

extern void archive_content(Archive *archive, Model *model);
extern Status content_prepare(Job *job, Model *model);

static inline bool
content_present(const Content *content)
{
	return content->vectors.starts != NULL;
}

#endif
