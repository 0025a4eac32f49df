/*
 * scan.c
 *		Runs a query and visits its rows, without storing them.
 */
#include "postgres.h"

#include "utils/guc.h"
#include "utils/memutils.h"

#include "pg/api/settings.h"
#include "pg/source/scan.h"
#include "pg/source/shortcut.h"

typedef struct RowReceiver
{
	DestReceiver receiver;
	RowVisitor visitor;
	void *argument;
	MemoryContext row_context;
} RowReceiver;

static bool
receive_row(TupleTableSlot *slot, DestReceiver *receiver)
{
	RowReceiver *self = (RowReceiver *) receiver;
	MemoryContext outer;

	slot_getallattrs(slot);
	outer = MemoryContextSwitchTo(self->row_context);
	self->visitor(self->argument, slot);
	MemoryContextSwitchTo(outer);
	if (!self->row_context->isReset)
		MemoryContextReset(self->row_context);
	return true;
}

static void
start_receiving(DestReceiver *receiver, int operation, TupleDesc columns)
{
}

static void
stop_receiving(DestReceiver *receiver)
{
}

static void
execute(SPIPlanPtr plan, ParamListInfo parameters, DestReceiver *receiver)
{
	SPIExecuteOptions options = {.params = parameters, .read_only = true, .dest = receiver};
	int result;

	SPI_connect();
	result = SPI_execute_plan_extended(plan, &options);
	if (result < 0)
		elog(ERROR, "could not read rows: %s", SPI_result_code_string(result));
	SPI_finish();
}

void
scan_plan(SPIPlanPtr plan, ParamListInfo parameters, RowVisitor visitor, void *argument)
{
	RowReceiver self = {
		{receive_row, start_receiving, stop_receiving, stop_receiving, DestTuplestore},
		visitor,
		argument,
		AllocSetContextCreate(CurrentMemoryContext, "recsys row", ALLOCSET_DEFAULT_SIZES),
	};

	if (!shortcut_run(linitial(SPI_plan_get_plan_sources(plan)), parameters, &self.receiver))
		execute(plan, parameters, &self.receiver);
	MemoryContextDelete(self.row_context);
}

void
scan_query(const char *query, RowVisitor visitor, void *argument)
{
	int nest_level = NewGUCNestLevel();
	SPIPlanPtr plan;

	/* A long scan's cost would load LLVM, which cannot be cancelled and has little to compile. */
	set_locally("jit", "off");
	SPI_connect();
	plan = SPI_prepare(query, 0, NULL);
	if (plan == NULL)
		elog(ERROR, "could not prepare \"%s\": %s", query, SPI_result_code_string(SPI_result));
	scan_plan(plan, NULL, visitor, argument);
	SPI_finish();
	AtEOXact_GUC(true, nest_level);
}
