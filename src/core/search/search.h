/*
 * search.h
 *		Finds auto's settings on held-out rows.
 */
#ifndef RECSYS_SEARCH_H
#define RECSYS_SEARCH_H

#include "core/train/train.h"

/*
 * Fills in the options that the user left open, the families' shares among
 * them, and unless it is NULL the validation.  If too few users can be judged
 * it changes neither.
 */
extern Status search_options(Training *training, Validation *validation);

#endif
