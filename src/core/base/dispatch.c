/*
 * dispatch.c
 *		The choice of instruction set at run time.
 */
#include "core/base/dispatch.h"

static InstructionSet limit = INSTRUCTIONS_AVX512;

/* These tests also ask whether the operating system saves the registers. */
static InstructionSet
widest_supported(void)
{
#ifdef __x86_64__
	if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
		return INSTRUCTIONS_PORTABLE;
	if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
		__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq"))
		return INSTRUCTIONS_AVX512;
	return INSTRUCTIONS_AVX2;
#else
	return INSTRUCTIONS_PORTABLE;
#endif
}

InstructionSet
instructions_in_use(void)
{
	InstructionSet supported = widest_supported();

	return MIN(supported, limit);
}

void
instructions_limit(InstructionSet widest)
{
	limit = widest;
}
