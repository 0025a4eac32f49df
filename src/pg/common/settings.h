/*
 * settings.h
 *		The configuration parameters, as jobs need them.
 */
#ifndef RECSYS_SETTINGS_H
#define RECSYS_SETTINGS_H

#include "utils/guc.h"

#include "core/base/job.h"

extern void settings_define(void);

/* recsys.threads, with its default resolved. */
extern int settings_threads(void);

/* The backend's one budget, whose limit follows recsys.max_memory. */
extern Budget *settings_budget(void);

/* Sets any parameter until the end of the level that NewGUCNestLevel began. */
static inline void
set_locally(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

#endif
