/*
 * svd.h
 *		The truncated singular value decomposition of a sparse matrix.
 */
#ifndef RECSYS_SVD_H
#define RECSYS_SVD_H

#include "core/base/matrix.h"

typedef struct SvdRequest
{
	uint32_t rank;		   /* at least 1; may exceed the matrix's own */
	uint32_t oversampling; /* further directions to follow, for accuracy */
	uint32_t iterations;   /* passes of A'A; at least 1 */
	uint64_t seed;
} SvdRequest;

/* Enough for the leading directions of real data to settle. */
#define SVD_OVERSAMPLING 10
#define SVD_ITERATIONS 5

/*
 * A is approximated by left right'.  Columns stand in order of falling
 * singular value, and those beyond the rank of A are zero.
 */
typedef struct Svd
{
	float *values; /* the PADDED(rank) singular values S */
	float *left;   /* rows x PADDED(rank): U S, which equals A V */
	float *right;  /* columns x PADDED(rank): V, with orthonormal columns */
} Svd;

/* transposed may be NULL; it saves time for a caller that has it already. */
extern Status svd_truncated(Job *job, const Matrix *matrix, const Matrix *transposed,
							SvdRequest request, Svd *svd);
extern void svd_free(Job *job, Svd *svd);

#endif
