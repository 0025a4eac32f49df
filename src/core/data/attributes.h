/*
 * attributes.h
 *		What is known of users beside their events, as the columns of a sparse row.
 */
#ifndef RECSYS_ATTRIBUTES_H
#define RECSYS_ATTRIBUTES_H

#include "core/base/matrix.h"

typedef struct Attributes
{
	uint32_t n_columns; /* 0 if the users have no attributes */
} Attributes;

#endif
