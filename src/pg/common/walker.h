/*
 * walker.h
 *		Lets a function walk the server's trees.
 *
 * PostgreSQL 15 declares its walkers with empty parentheses, which in C23 take no arguments.
 */
#ifndef RECSYS_WALKER_H
#define RECSYS_WALKER_H

#include "nodes/nodeFuncs.h"

#if PG_VERSION_NUM >= 160000
#define AS_WALKER(function) (function)
#else
#define AS_WALKER(function) ((bool (*)(void))(pg_funcptr_t) (function))
#endif

#endif
