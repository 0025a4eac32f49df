/*
 * cursors.h
 *		Refuses to truncate a table that an open cursor reads through a model.
 */
#ifndef RECSYS_CURSORS_H
#define RECSYS_CURSORS_H

/* Returns if no cursor does. */
extern void cursors_refuse_truncate(Oid table);

#endif
