/*
 * worker.h
 *		The background worker that finishes an image for readers that time out.
 */
#ifndef RECSYS_WORKER_H
#define RECSYS_WORKER_H

/* Starts one for a model, unless it has one.  False if the server has none to spare. */
extern bool worker_start(Oid table);

#endif
