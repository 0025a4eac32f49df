/*
 * network.h
 *		A network with one hidden layer, which turns an item's features into a logit:
 *
 *		z_k = (sign(x) log2(1 + |x| scale_k) - mean_k) gain_k,	for x = features[inputs[k]]
 *		logit = sum over units u of output_u max(z . weights_u, 0)
 *
 * The first unit of every ROW_ALIGNMENT has no maximum, and is a linear path.
 * There are no biases: an input whose feature is always 0 stands in for them.
 */
#ifndef RECSYS_KERNELS_NETWORK_H
#define RECSYS_KERNELS_NETWORK_H

#include "core/base/dispatch.h"

#define MAX_INPUTS 128
#define MAX_UNITS 256

/* An input is cut off at this magnitude, which keeps a freak history in bounds. */
#define INPUT_LIMIT 16

/* Training keeps its inputs as multiples of this. */
#define INPUT_STEP (1.0F / 1024)

typedef struct Network
{
	uint32_t n_inputs; /* a multiple of ROW_ALIGNMENT */
	uint32_t *inputs;
	float *scales;
	float *means;
	float *gains;

	uint32_t n_units; /* a multiple of ROW_ALIGNMENT; 0 for no network */
	float *weights;	  /* inputs x units */
	float *outputs;
} Network;

typedef struct NetworkKernels
{
	/* Gives z.  That of a feature that is NaN, and so unknown, is 0. */
	void (*encode)(const Network *network, const float *features, float *inputs);
	float (*logit)(const Network *network, const float *inputs);

	/* For training: gives inputs back from their multiples of INPUT_STEP. */
	void (*unpack)(const int16_t *codes, size_t count, float *inputs);

	/* Goes over a table of rows x units that holds each z . weights_u, and gives their logits. */
	void (*activate)(const Network *network, float *hidden, size_t n_rows, float *logits);

	/* After that, turns the table into its gradient, and adds to that of the outputs. */
	void (*propagate)(const Network *network, float *hidden, size_t n_rows, const float *slopes,
					  float *output_gradient);
} NetworkKernels;

DECLARE_KERNELS(NetworkKernels, network_kernels)

#endif
