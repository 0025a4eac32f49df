/*
 * Counts checks and prints them in the Test Anything Protocol.
 */
#include "check.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static int checks;
static int failures;

bool
check_true(bool passed, const char *condition, const char *name, const char *file, int line)
{
	printf("%s %d - %s\n", passed ? "ok" : "not ok", ++checks, name);
	if (!passed)
	{
		failures++;
		printf("#   %s:%d: %s\n", file, line, condition);
	}

	/* A crash must not hide how far the test came. */
	fflush(stdout);
	return passed;
}

bool
check_near(double actual, double expected, double tolerance, const char *name, const char *file,
		   int line)
{
	char figures[128];

	snprintf(figures, sizeof(figures), "got %.9g, expected %.9g within %g", actual, expected,
			 tolerance);
	return check_true(fabs(actual - expected) <= tolerance, figures, name, file, line);
}

const char *
check_name(const char *format, ...)
{
	static char name[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(name, sizeof(name), format, arguments);
	va_end(arguments);
	return name;
}

int
checks_done(void)
{
	printf("1..%d\n", checks);
	return checks > 0 && failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
