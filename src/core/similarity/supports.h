/*
 * supports.h
 *		The users behind item-item weights.
 */
#ifndef RECSYS_SUPPORTS_H
#define RECSYS_SUPPORTS_H

#include "core/model/neighbours.h"

/* Gives each weight the number of the log's users who have both its items. */
extern Status count_supports(Job *job, const Log *log, Neighbours *neighbours);

/*
 * Drops the weights from and to the items with fewer than min_users users, and,
 * if min_support is above 0, those that have less support.
 */
extern Status neighbours_prune(Job *job, Neighbours *neighbours, const uint32_t *item_users,
							   uint32_t min_users, uint32_t min_support);

#endif
