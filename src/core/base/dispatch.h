/*
 * dispatch.h
 *		The choice of instruction set at run time.
 *
 * Each .c file in this folder is compiled once per instruction set, with
 * KERNEL_SET naming it, and exports one table of functions:
 *
 *		in the header	DECLARE_KERNELS(FooKernels, foo_kernels)
 *		in the source	const FooKernels KERNEL_TABLE(foo_kernels) = {...};
 *		in a caller		foo_kernels()->function(...)
 */
#ifndef RECSYS_DISPATCH_H
#define RECSYS_DISPATCH_H

#include "core/base/job.h"

/* Dense rows are padded with zeros to a multiple of this many floats. */
#define ROW_ALIGNMENT 16
#define PADDED(n) ROUND_UP(n, ROW_ALIGNMENT)

/* The widest row of factors. */
#define MAX_FACTORS 512

typedef enum InstructionSet
{
	INSTRUCTIONS_PORTABLE,
	INSTRUCTIONS_AVX2,
	INSTRUCTIONS_AVX512
} InstructionSet;

/* The widest set that the CPU runs and the limit allows. */
extern InstructionSet instructions_in_use(void);
extern void instructions_limit(InstructionSet widest);

#define KERNEL_PASTE(name, set) name##_##set
#define KERNEL_EXPAND(name, set) KERNEL_PASTE(name, set)
#define KERNEL_TABLE(name) KERNEL_EXPAND(name, KERNEL_SET)

#ifdef __x86_64__
#define KERNEL_TABLES(name) &name##_portable, &name##_avx2, &name##_avx512
#else
#define KERNEL_TABLES(name) &name##_portable
#endif

#define DECLARE_KERNELS(Type, name) \
	extern const Type name##_portable, name##_avx2, name##_avx512; \
	static inline const Type *name(void) \
	{ \
		static const Type *const tables[] = {KERNEL_TABLES(name)}; \
		return tables[instructions_in_use()]; \
	}

#endif
