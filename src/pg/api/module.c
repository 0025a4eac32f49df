/*
 * module.c
 *		Initialises the library.
 *
 * It needs no preloading.  It is loaded by each backend that serves, so nothing
 * slow may happen here.
 */
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "catalog/pg_extension_d.h"
#include "commands/extension.h"
#include "fmgr.h"

#include "pg/common/settings.h"
#include "pg/serve/cursors.h"
#include "pg/store/image.h"

PG_MODULE_MAGIC;

extern PGDLLEXPORT void _PG_init(void); /* NOLINT(readability-redundant-declaration) */

static object_access_hook_type next_hook = NULL;

static void
access_object(ObjectAccessType access, Oid catalog, Oid object, int part, void *argument)
{
	ListCell *cell;

	if (next_hook != NULL)
		next_hook(access, catalog, object, part, argument);
	if (access == OAT_TRUNCATE)
		cursors_refuse_truncate(object);

	/* Models outlive the extension, but then nothing would clear up after them. */
	if (access == OAT_DROP && catalog == ExtensionRelationId &&
		object == get_extension_oid("recsys", true))
		foreach(cell, image_tables())
			image_remove(lfirst_oid(cell), NULL, NULL);
}

void
_PG_init(void)
{
	ASSERT(object_access_hook != access_object);
	settings_define();
	next_hook = object_access_hook;
	object_access_hook = access_object;
}
