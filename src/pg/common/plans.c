/*
 * plans.c
 *		Walks a finished plan.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "pg/common/plans.h"

static void
visit_nodes(const List *nodes, PlanVisitor visitor, void *argument)
{
	ListCell *cell;

	check_stack_depth();
	foreach(cell, nodes)
	{
		Plan *node = lfirst(cell);

		if (node == NULL)
			continue;
		visitor(argument, node);
		if (IsA(node, Append))
			visit_nodes(((Append *) node)->appendplans, visitor, argument);
		else if (IsA(node, MergeAppend))
			visit_nodes(((MergeAppend *) node)->mergeplans, visitor, argument);
		else if (IsA(node, SubqueryScan))
			visit_nodes(list_make1(((SubqueryScan *) node)->subplan), visitor, argument);
		visit_nodes(list_make2(node->lefttree, node->righttree), visitor, argument);
	}
}

void
plan_visit(const PlannedStmt *statement, PlanVisitor visitor, void *argument)
{
	visit_nodes(list_make1(statement->planTree), visitor, argument);
	visit_nodes(statement->subplans, visitor, argument);
}
