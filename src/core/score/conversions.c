/*
 * conversions.c
 *		The second stage's features of kinds of event.
 */
#include "core/score/describing.h"

void
add_kind_features(const Describing *work)
{
}
