/*
 * cursors.h
 *		Refuses to truncate a table that an open cursor reads through a model.
 */
#ifndef RECSYS_CURSORS_H
#define RECSYS_CURSORS_H

/* Called once, as the library is loaded. */
extern void cursors_init(void);

#endif
