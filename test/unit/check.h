/*
 * Assertions for the core's unit tests.
 *
 * A test is a program that prints the Test Anything Protocol:
 *
 *     CHECK(count == 3, "a repeated pair counts once");
 *     CHECK_NEAR(cosine, 0.5, 1e-6, "the cosine is that of 60 degrees");
 *     return checks_done();
 *
 * A failed check does not stop the program.  Both macros return whether the
 * check passed.  Call them from the main thread only.
 */
#ifndef RECSYS_TEST_CHECK_H
#define RECSYS_TEST_CHECK_H

#define CHECK(condition, name) check_true((condition), #condition, (name), __FILE__, __LINE__)

/* Passes if |actual - expected| <= tolerance, so never for a NaN. */
#define CHECK_NEAR(actual, expected, tolerance, name) \
	check_near((actual), (expected), (tolerance), (name), __FILE__, __LINE__)

extern bool check_true(bool passed, const char *condition, const char *name, const char *file,
					   int line);
extern bool check_near(double actual, double expected, double tolerance, const char *name,
					   const char *file, int line);

/* Formats a check's name, in a buffer that the next call overwrites. */
extern const char *check_name(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints the plan, and returns the program's exit status. */
extern int checks_done(void);

#endif
