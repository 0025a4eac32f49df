/*
 * backend.c
 *		Runs the core's jobs inside a backend.
 *
 * The core joins its threads before each checkpoint.  So an interrupt may
 * leave by longjmp or by proc_exit, and in both cases the reset callback of
 * the job's memory context is all the cleanup there is.
 */
#include "postgres.h"

#include <pthread.h>

#include "access/xact.h"
#include "miscadmin.h"
#include "portability/instr_time.h"
#include "utils/backend_status.h"
#include "utils/builtins.h"
#include "utils/resowner.h"

#include "pg/common/backend.h"
#include "pg/common/settings.h"

#define MILLISECONDS_BETWEEN_NOTICES 5000

/* Times are in milliseconds since the report began. */
typedef struct Host
{
	MemoryContextCallback cleanup;
	Job *job;
	Budget unlimited;	  /* measures an exempt job */
	const char *activity; /* NULL unless the job is reporting */
	const char *phase;	  /* the one being timed, or NULL */
	instr_time began;
	double phase_began;
	double last_notice;
} Host;

static pthread_t backend_thread;

static double
elapsed(const Host *host)
{
	instr_time now;

	INSTR_TIME_SET_CURRENT(now);
	INSTR_TIME_SUBTRACT(now, host->began);
	return INSTR_TIME_GET_MILLISEC(now);
}

static void
enter_phase(Host *host, const char *phase, double now)
{
	if (phase != NULL && host->phase != NULL && strcmp(phase, host->phase) == 0)
		return;
	if (host->phase != NULL)
		elog(DEBUG1, "recsys phase \"%s\": %.1f ms", host->phase, now - host->phase_began);
	host->phase = phase;
	host->phase_began = now;
}

static void
report_progress(Host *host)
{
	const Job *job = host->job;
	double now = elapsed(host);
	char line[2 * NAMEDATALEN];

	enter_phase(host, job->phase, now);
	if (job->phase == NULL)
		return;
	if (job->steps > 1)
		snprintf(line, sizeof(line), "recsys %s: %s %u/%u", host->activity, job->phase, job->step,
				 job->steps);
	else
		snprintf(line, sizeof(line), "recsys %s: %s", host->activity, job->phase);
	pgstat_report_appname(line);

	if (now - host->last_notice >= MILLISECONDS_BETWEEN_NOTICES)
	{
		ereport(NOTICE, errmsg("%s, after %.0f s", line, now / 1000));
		host->last_notice = now;
	}
}

static void
stop_reporting(Host *host)
{
	if (host->activity != NULL)
		pgstat_report_appname(application_name);
	host->activity = NULL;
}

bool
backend_owns_thread(void)
{
	return pthread_equal(pthread_self(), backend_thread);
}

static bool
is_interrupted(Job *job)
{
	ASSERT(backend_owns_thread());
	return INTERRUPTS_PENDING_CONDITION() && INTERRUPTS_CAN_BE_PROCESSED();
}

static bool
checkpoint(Job *job)
{
	Host *host = job->host;

	ASSERT(backend_owns_thread() && !job->in_loop);
	CHECK_FOR_INTERRUPTS();
	if (host->activity != NULL)
		report_progress(host);
	return true;
}

static void
trace(Job *job, const char *message)
{
	ASSERT(backend_owns_thread() && !job->in_loop);
	elog(DEBUG1, "%s", message);
}

static void
destroy_job(void *argument)
{
	Host *host = argument;

	ASSERT(!host->job->in_loop);
	stop_reporting(host);
	job_destroy(host->job);
}

Job *
backend_job(MemoryContext context)
{
	static const JobHooks hooks = {is_interrupted, checkpoint, trace};
	Host *host = MemoryContextAllocZero(context, sizeof(Host));

	backend_thread = pthread_self();
	host->job = job_create(settings_threads(), settings_budget(), &hooks);
	if (host->job == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	host->job->host = host;
	host->cleanup.func = destroy_job;
	host->cleanup.arg = host;
	MemoryContextRegisterResetCallback(context, &host->cleanup);
	return host->job;
}

Job *
backend_exempt_job(MemoryContext context)
{
	Job *job = backend_job(context);
	Host *host = job->host;

	host->unlimited.limit = SIZE_MAX / 2;
	job->budget = &host->unlimited;
	return job;
}

void
backend_report_begin(Job *job, const char *activity)
{
	Host *host = job->host;

	host->activity = activity;
	host->phase = NULL;
	host->last_notice = 0;
	INSTR_TIME_SET_CURRENT(host->began);
}

void
backend_report_end(Job *job)
{
	Host *host = job->host;

	ASSERT(host->activity != NULL);
	enter_phase(host, NULL, elapsed(host));
	stop_reporting(host);
}

static char *
pretty_size(size_t bytes)
{
	int64 shown = (int64) Min(bytes, (size_t) PG_INT64_MAX);

	return TextDatumGetCString(DirectFunctionCall1(pg_size_pretty, Int64GetDatum(shown)));
}

static const int sqlstates[] = {
	[JOB_STOPPED] = ERRCODE_QUERY_CANCELED,
	[JOB_OVER_BUDGET] = ERRCODE_CONFIGURATION_LIMIT_EXCEEDED,
	[JOB_NO_MEMORY] = ERRCODE_OUT_OF_MEMORY,
	[JOB_NO_BLAS] = ERRCODE_UNDEFINED_FILE,
	[JOB_BAD_INPUT] = ERRCODE_INVALID_PARAMETER_VALUE,
	[JOB_LIMIT] = ERRCODE_PROGRAM_LIMIT_EXCEEDED,
	[JOB_CORRUPT] = ERRCODE_INVALID_BINARY_REPRESENTATION,
	[JOB_NUMERIC] = ERRCODE_DATA_EXCEPTION,
};

void
backend_raise(const Job *job)
{
	ASSERT(job_failed(job) && job->status < lengthof(sqlstates));
	if (job->status == JOB_OVER_BUDGET)
		ereport(
			ERROR, errcode(sqlstates[job->status]),
			errmsg("recsys needs more memory than recsys.max_memory allows"),
			errdetail("It needs at least %s, and the limit is %s.", pretty_size(job->wanted),
					  pretty_size(settings_budget()->limit)),
			errhint("%s", job->hint != NULL ?
							  job->hint :
							  "Have a superuser raise recsys.max_memory, or use fewer rows or a "
							  "smaller model."));
	ereport(ERROR, errcode(sqlstates[job->status]), errmsg("%s", job->message),
			job->hint != NULL ? errhint("%s", job->hint) : 0);
}

ErrorData *
backend_try(void (*attempt)(void *argument), void *argument)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		attempt(argument);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();
	RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	return error;
}

void *
backend_extend(MemoryContext context, void *array, size_t old_size, size_t new_size)
{
	char *extended =
		array != NULL ? repalloc_huge(array, new_size) : MemoryContextAllocHuge(context, new_size);

	memset(extended + old_size, 0, new_size - old_size);
	return extended;
}
