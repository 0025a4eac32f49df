/*
 * settings.c
 *		Defines the configuration parameters.
 */
#include "postgres.h"

#include <limits.h>
#include <sched.h>
#include <unistd.h>

#include "miscadmin.h"
#include "storage/fd.h"

#include "core/base/dispatch.h"
#include "pg/common/settings.h"

#define CGROUP_ROOT "/sys/fs/cgroup"
#define KERNELS_AUTO (-1)
#define MIN_MEMORY_KB 64

static int threads;
static int max_memory_kb;
static int kernels = KERNELS_AUTO;
static Budget budget;

static const struct config_enum_entry kernel_names[] = {
	{"auto", KERNELS_AUTO, false},
	{"avx512", INSTRUCTIONS_AVX512, false},
	{"avx2", INSTRUCTIONS_AVX2, false},
	{"portable", INSTRUCTIONS_PORTABLE, false},
	{NULL, 0, false},
};

/* Reads the rest of the first line that has the prefix.  False if there is none. */
static bool
read_line(const char *path, const char *prefix, char *rest)
{
	FILE *file = AllocateFile(path, "r");
	char line[MAXPGPATH];
	bool found = false;

	if (file == NULL)
		return false;
	while (!found && fgets(line, sizeof(line), file) != NULL)
		found = strncmp(line, prefix, strlen(prefix)) == 0;
	FreeFile(file);
	if (found)
	{
		line[strcspn(line, "\n")] = '\0';
		strlcpy(rest, line + strlen(prefix), MAXPGPATH);
	}
	return found;
}

/* The lesser of bytes and the limit in a cgroup's file, which may say "max". */
static uint64
within_limit(uint64 bytes, const char *path)
{
	char line[MAXPGPATH];
	uint64 limit = read_line(path, "", line) ? strtoull(line, NULL, 10) : 0;

	return limit > 0 ? Min(bytes, limit) : bytes;
}

/* The machine's memory, or less if the server's cgroup or one above it says so. */
static uint64
server_memory(void)
{
	uint64 bytes = (uint64) sysconf(_SC_PHYS_PAGES) * (uint64) sysconf(_SC_PAGESIZE);
	char group[MAXPGPATH];
	char *slash;

	if (read_line("/proc/self/cgroup", "0::", group))
		for (; (slash = strrchr(group, '/')) != NULL; *slash = '\0')
			bytes = within_limit(bytes, psprintf(CGROUP_ROOT "%s/memory.max", group));

	/* A container sees its own group as the root, under cgroup v2 or v1. */
	bytes = within_limit(bytes, CGROUP_ROOT "/memory.max");
	return within_limit(bytes, CGROUP_ROOT "/memory/memory.limit_in_bytes");
}

static int
usable_cores(void)
{
#ifdef CPU_COUNT
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
		return CPU_COUNT(&allowed);
#endif
	return (int) sysconf(_SC_NPROCESSORS_ONLN);
}

int
settings_threads(void)
{
	static int cores;

	if (threads > 0)
		return threads;
	if (cores == 0)
		cores = Max(usable_cores(), 1);
	return Min(max_parallel_maintenance_workers + 1, Min(cores, MAX_THREADS));
}

Budget *
settings_budget(void)
{
	return &budget;
}

static void
assign_max_memory(int kilobytes, void *extra)
{
	budget.limit = (size_t) kilobytes * 1024;
}

static void
assign_kernels(int widest, void *extra)
{
	instructions_limit(widest == KERNELS_AUTO ? INSTRUCTIONS_AVX512 : (InstructionSet) widest);
}

void
settings_define(void)
{
	uint64 quarter_kb = server_memory() / 4 / 1024;

	DefineCustomIntVariable(
		"recsys.threads", "Sets the number of threads that train models and score in bulk.",
		"0 means max_parallel_maintenance_workers plus one, and at most the number of cores.",
		&threads, 0, 0, MAX_THREADS, PGC_USERSET, 0, NULL, NULL, NULL);
	DefineCustomIntVariable("recsys.max_memory",
							"Sets the most memory that recsys may use in one session.",
							"The default is a quarter of the memory that the server may use.",
							&max_memory_kb, (int) Min(quarter_kb, MAX_KILOBYTES), MIN_MEMORY_KB,
							MAX_KILOBYTES, PGC_SUSET, GUC_UNIT_KB, NULL, assign_max_memory, NULL);
	DefineCustomEnumVariable("recsys.kernels", "Sets the widest instruction set that recsys uses.",
							 "A set that the CPU lacks is never used.", &kernels, KERNELS_AUTO,
							 kernel_names, PGC_USERSET, 0, NULL, assign_kernels, NULL);
	MarkGUCPrefixReserved("recsys");
}
