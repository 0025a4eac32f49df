/*
 * random.h
 *		Random numbers as a pure function of a seed and a counter, so that
 *		threads agree whatever the order in which they draw.
 */
#ifndef RECSYS_RANDOM_H
#define RECSYS_RANDOM_H

#include <stdint.h>

/* The SplitMix64 finaliser: each input bit affects every output bit. */
static inline uint64_t
mix_bits(uint64_t bits)
{
	bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
	return bits ^ (bits >> 31);
}

static inline uint64_t
random_bits(uint64_t seed, uint64_t counter)
{
	return mix_bits(mix_bits(seed) + (counter + 1) * UINT64_C(0x9e3779b97f4a7c15));
}

/* Uniform on [0, 1). */
static inline float
random_unit(uint64_t seed, uint64_t counter)
{
	return (float) (random_bits(seed, counter) >> 40) * 0x1p-24F;
}

/* Uniform, with mean 0 and variance 1. */
static inline float
random_centred(uint64_t seed, uint64_t counter)
{
	return (random_unit(seed, counter) - 0.5F) * 3.4641016F;
}

#endif
