/*
 * blas.c
 *		OpenBLAS, loaded while jobs use it and called single-threaded.
 *
 * Linking it would cost every connection milliseconds, and start threads that
 * take the server's signals.  Loaded here, it starts none.  LAPACK is reached
 * through its Fortran names, which every build exports; the lower triangle of
 * a row-major matrix is its upper one.
 *
 * Others in the process, such as numpy, share the library and its number of
 * threads, on which the last bits of a sum depend.  So that number is 1 only
 * while a job holds the library.  Then it is put back and the library closed,
 * and whoever loads it next finds it as the environment would have it.
 */
#include "core/math/blas.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifndef OPENBLAS_LIBRARY
#define OPENBLAS_LIBRARY "libopenblas.so.0"
#endif

/* The address space that OpenBLAS maps for each concurrent caller. */
#define WORKSPACE_SIZE ((size_t) 136 << 20)

enum
{
	CBLAS_ROW_MAJOR = 101,
	CBLAS_NO_TRANS = 111, /* and TRANSPOSED one more */
	CBLAS_LOWER = 122
};

/* The builds of OpenBLAS, as openblas_get_parallel numbers them. */
typedef enum Build
{
	BUILD_SERIAL,
	BUILD_PTHREADS,
	BUILD_OPENMP
} Build;

static struct
{
	void (*sgemm)(int, int, int, int, int, int, float, const float *, int, const float *, int,
				  float, float *, int);
	void (*ssyrk)(int, int, int, int, int, float, const float *, int, float, float *, int);
	void (*spotrf)(const char *, const int *, float *, const int *, int *, size_t);
	void (*strtri)(const char *, const char *, const int *, float *, const int *, int *, size_t,
				   size_t);
	void (*dsyevd)(const char *, const char *, const int *, double *, const int *, double *,
				   double *, const int *, int *, const int *, int *, size_t, size_t);
	int (*get_parallel)(void);
	int (*get_num_threads)(void);
	void (*set_num_threads)(int);
} blas;

static const struct
{
	const char *name;
	void *function;
} symbols[] = {
	{"cblas_sgemm", &blas.sgemm},
	{"cblas_ssyrk", &blas.ssyrk},
	{"spotrf_", &blas.spotrf},
	{"strtri_", &blas.strtri},
	{"dsyevd_", &blas.dsyevd},
	{"openblas_get_parallel", &blas.get_parallel},
	{"openblas_get_num_threads", &blas.get_num_threads},
	{"openblas_set_num_threads", &blas.set_num_threads},
};

static void *library;
static Build build;
static int holders;
static int others_threads; /* the number to put back */

/* The serial build is not thread-safe, and silently so. */
static pthread_mutex_t serial_lock = PTHREAD_MUTEX_INITIALIZER;

/* The OpenMP build takes its number of threads from each calling thread. */
static void (*omp_set_num_threads)(int);

#define CALL(call) \
	do \
	{ \
		if (build == BUILD_SERIAL) \
			pthread_mutex_lock(&serial_lock); \
		if (build == BUILD_OPENMP) \
			omp_set_num_threads(1); \
		call; \
		if (build == BUILD_SERIAL) \
			pthread_mutex_unlock(&serial_lock); \
	} while (0)

/* OpenBLAS sizes its pool from the environment, as it is loaded. */
static void *
open_without_threads(void)
{
	static const char *const variables[] = {"OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"};
	char *values[LENGTH_OF(variables)];
	sigset_t all;
	sigset_t saved;
	void *handle;

	for (size_t i = 0; i < LENGTH_OF(variables); i++)
	{
		const char *value = getenv(variables[i]);

		values[i] = value != NULL ? strdup(value) : NULL;
		setenv(variables[i], "1", 1);
	}
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &saved);
	handle = dlopen(OPENBLAS_LIBRARY, RTLD_NOW | RTLD_LOCAL);
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	for (size_t i = 0; i < LENGTH_OF(variables); i++)
	{
		if (values[i] != NULL)
			setenv(variables[i], values[i], 1);
		else
			unsetenv(variables[i]);
		free(values[i]);
	}
	return handle;
}

static bool
find_symbol(void *handle, const char *name, void *function)
{
	void *address = dlsym(handle, name);

	memcpy(function, &address, sizeof(address));
	return address != NULL;
}

static Status
open_library(Job *job)
{
	void *handle = open_without_threads();
	bool found = handle != NULL;

	for (size_t i = 0; found && i < LENGTH_OF(symbols); i++)
		found = find_symbol(handle, symbols[i].name, symbols[i].function);
	if (found)
		build = blas.get_parallel();
	if (found && build == BUILD_OPENMP)
		found = find_symbol(handle, "omp_set_num_threads", &omp_set_num_threads);
	if (!found)
		return job_fail(job, JOB_NO_BLAS,
						"Install OpenBLAS on the database server; on "
						"Debian and Ubuntu, the package libopenblas0.",
						"could not load OpenBLAS: %s", dlerror());
	library = handle;
	others_threads = 1;
	return JOB_OK;
}

static void
let_go(void)
{
	if (--holders > 0 || library == NULL)
		return;
	blas.set_num_threads(others_threads);
	dlclose(library);
	library = NULL;
}

void
blas_hold(Job *job)
{
	holders += job->at_end == NULL;
	job->at_end = let_go;
}

/*
 * A call that cannot map a workspace spins for ever, and nothing tells which
 * call will want one.  So check each time that the address space is there.
 */
Status
blas_load(Job *job)
{
	size_t size = (size_t) (job->threads + (library == NULL)) * WORKSPACE_SIZE;
	static void *probe; /* the same place each time, or an emulator keeps a record of each */

	if (job_failed(job))
		return job->status;
	probe = mmap(probe != MAP_FAILED ? probe : NULL, size, PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (probe == MAP_FAILED)
		return job_fail(job, JOB_NO_MEMORY, "Lower recsys.threads.",
						"the system refused %zu bytes for OpenBLAS", size);
	munmap(probe, size);

	if (library == NULL && open_library(job) != JOB_OK)
		return job->status;
	blas_hold(job);
	if (blas.get_num_threads() > 1)
	{
		others_threads = blas.get_num_threads();
		blas.set_num_threads(1);
	}
	return JOB_OK;
}

void
blas_gemm(Transpose op_a, Transpose op_b, size_t m, size_t n, size_t k, float alpha, const float *a,
		  size_t a_stride, const float *b, size_t b_stride, float beta, float *c, size_t c_stride)
{
	CALL(blas.sgemm(CBLAS_ROW_MAJOR, CBLAS_NO_TRANS + (int) op_a, CBLAS_NO_TRANS + (int) op_b,
					(int) m, (int) n, (int) k, alpha, a, (int) a_stride, b, (int) b_stride, beta, c,
					(int) c_stride));
}

void
blas_syrk(Transpose op, size_t n, size_t k, float alpha, const float *a, size_t a_stride,
		  float beta, float *c, size_t c_stride)
{
	CALL(blas.ssyrk(CBLAS_ROW_MAJOR, CBLAS_LOWER, CBLAS_NO_TRANS + (int) op, (int) n, (int) k,
					alpha, a, (int) a_stride, beta, c, (int) c_stride));
}

bool
blas_potrf(size_t n, float *a, size_t stride)
{
	int order = (int) n;
	int leading = (int) stride;
	int info;

	CALL(blas.spotrf("U", &order, a, &leading, &info, 1));
	return info == 0;
}

bool
blas_trtri(size_t n, float *lower, size_t stride)
{
	int order = (int) n;
	int leading = (int) stride;
	int info;

	CALL(blas.strtri("U", "N", &order, lower, &leading, &info, 1, 1));
	return info == 0;
}

Status
blas_eigen(Job *job, size_t n, double *a, double *eigenvalues)
{
	int order = (int) n;
	int n_reals = 1 + 6 * order + 2 * order * order;
	int n_integers = 3 + 5 * order;
	double *reals = NEW(job, double, n_reals);
	int *integers = NEW(job, int, n_integers);
	int info;

	if (blas_load(job) != JOB_OK)
		return job->status;

	/* LAPACK lists rising eigenvalues, so decompose -A. */
	for (size_t i = 0; i < n * n; i++)
		a[i] = -a[i];
	CALL(blas.dsyevd("V", "U", &order, a, &order, eigenvalues, reals, &n_reals, integers,
					 &n_integers, &info, 1, 1));
	for (size_t i = 0; i < n; i++)
		eigenvalues[i] = -eigenvalues[i];

	job_free(job, reals);
	job_free(job, integers);
	if (info != 0)
		return job_fail(job, JOB_NUMERIC, "Raise \"regularization\".",
						"an eigendecomposition did not converge");
	return JOB_OK;
}
