/*
 * auto.h
 *		Training as the user asks for it: with auto's search, and with validation.
 */
#ifndef RECSYS_AUTO_H
#define RECSYS_AUTO_H

#include "core/eval/validation.h"

/* As fit_model.  validation may be NULL, and then nothing is validated. */
extern Status train_model(Job *job, const Dataset *dataset, AlgorithmId algorithm,
						  const Options *options, Settings *settings, Model *model,
						  Validation *validation);

/*
 * Whether auto, given the first options, had a share to choose and took the safe one.  A search
 * may do so too, and is then only repeated; those of release 1.0.0 left a popularity_weight.
 */
extern bool auto_fell_back(const Options *given, const Options *settings);

#endif
