/*
 * blas.c
 *		OpenBLAS, loaded on first use and called single-threaded.
 *
 * Linking it would cost every connection milliseconds, and start threads that
 * take the server's signals.  Loaded here, it starts none.  LAPACK is reached
 * through its Fortran names, which every build exports; the lower triangle of
 * a row-major matrix is its upper one.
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
	void (*set_num_threads)(int);
	void *(*memory_alloc)(int);
	void (*memory_free)(void *);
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
	{"openblas_set_num_threads", &blas.set_num_threads},
	{"blas_memory_alloc", &blas.memory_alloc},
	{"blas_memory_free", &blas.memory_free},
};

static bool loaded;
static int workspaces;

/* The serial build is not thread-safe, and silently so. */
static bool serialise;
static pthread_mutex_t serial_lock = PTHREAD_MUTEX_INITIALIZER;

#define CALL(call) \
	do \
	{ \
		if (serialise) \
			pthread_mutex_lock(&serial_lock); \
		call; \
		if (serialise) \
			pthread_mutex_unlock(&serial_lock); \
	} while (0)

/* OpenBLAS sizes its pool from the environment, as it is loaded. */
static void *
open_without_threads(void)
{
	static const char *const variables[] = {"OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"};
	sigset_t all;
	sigset_t saved;
	void *library;

	for (size_t i = 0; i < LENGTH_OF(variables); i++)
		setenv(variables[i], "1", 1);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &saved);
	library = dlopen(OPENBLAS_LIBRARY, RTLD_NOW | RTLD_LOCAL);
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	return library;
}

static Status
open_library(Job *job)
{
	void *library = open_without_threads();

	for (size_t i = 0; i < LENGTH_OF(symbols); i++)
	{
		void *address = library != NULL ? dlsym(library, symbols[i].name) : NULL;

		if (address == NULL)
			return job_fail(job, JOB_NO_BLAS,
							"Install OpenBLAS on the database server; on "
							"Debian and Ubuntu, the package libopenblas0.",
							"could not load OpenBLAS: %s", dlerror());
		memcpy(symbols[i].function, &address, sizeof(address));
	}
	blas.set_num_threads(1);
	serialise = blas.get_parallel() == 0;
	loaded = true;
	return JOB_OK;
}

/*
 * When OpenBLAS cannot map a workspace it spins or exits.  So check that the
 * address space is there, and have it map them all now; it keeps them.
 */
Status
blas_load(Job *job)
{
	void *held[MAX_THREADS];
	int wanted = job->threads;
	size_t size;
	void *probe;

	if (job_failed(job) || wanted <= workspaces)
		return job->status;

	size = (size_t) (wanted - workspaces + !loaded) * WORKSPACE_SIZE;
	probe = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
				 -1, 0);
	if (probe == MAP_FAILED)
		return job_fail(job, JOB_NO_MEMORY, "Lower recsys.threads.",
						"the system refused %zu bytes for OpenBLAS", size);
	munmap(probe, size);

	if (!loaded && open_library(job) != JOB_OK)
		return job->status;
	for (int i = 0; i < wanted; i++)
		held[i] = blas.memory_alloc(0);
	for (int i = 0; i < wanted; i++)
		blas.memory_free(held[i]);
	workspaces = wanted;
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
