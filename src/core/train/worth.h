/*
 * worth.h
 *		Learns what each kind of event is worth.
 */
#ifndef RECSYS_WORTH_H
#define RECSYS_WORTH_H

#include "core/data/dataset.h"

/*
 * Sets the scales of a dataset's kinds, whose targets are known, and scales its log's weights.
 * The best target has 1.  A kind that is no target and says nothing has 0, and its pairs go.
 */
extern Status weigh_kinds(Job *job, Dataset *dataset);

#endif
