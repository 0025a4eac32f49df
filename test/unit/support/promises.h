/*
 * What must hold of any trained model, checked against brute force.
 */
#ifndef RECSYS_TEST_PROMISES_H
#define RECSYS_TEST_PROMISES_H

#include "support/fixture.h"

/* Whether the reasons for an item of a list add up to its score. */
extern bool explanation_adds_up(Scorer *scorer, const Profile *profile, Ranked ranked);

/* Makes a dataset and trains on it.  The job may fail at any point. */
typedef void (*Making)(Job *job, int variant, Dataset *dataset, Model *model);

/*
 * Checks that the model has the same bytes on one thread and on four; and that, once stored and
 * opened, it lists exactly, explains its scores, and describes an item alone as it does in a list.
 */
extern void check_promises(Making make, int variant, const char *label);

/* Checks that making the model and serving it end cleanly, wherever memory runs out. */
extern void check_shortages(Making make, int variant, const char *label);

#endif
