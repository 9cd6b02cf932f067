/* optimise.h: the passes that make a bound plan ready to open, in the order in which they run. They
 * change the plan's nodes, but never an array that a node shares with a plan_copy() of it. */
#pragma once

#include "engine/planner.h"

/* Moves conditions and limits down towards the tables, and returns the new top. */
Plan *push_down(Planner *planner, Plan *plan);
/* Chooses each join's keys, and the side that it holds. Asks the tables how large they are. */
MUST_USE bool choose_joins(Planner *planner, Plan *plan, Error *err);
/* Drops the columns that nothing uses, and turns every id into a position. */
Plan *settle_columns(Planner *planner, Plan *plan);
/* By id, not zero for each column that settle_columns() would keep. */
const uint8_t *find_uses(Planner *planner, const Plan *plan);

/* The parts of push_down(). Each gives the rows of `plan` that satisfy `conditions`. */
Plan *push_conditions(Planner *planner, Plan *plan, Exprs conditions);
Plan *push_into_join(Planner *planner, Plan *plan, Exprs conditions);

/* Sends a condition `down` past a node, or if that is NULL has it `stay` above. One that can fail
 * must not meet rows that the node or an earlier condition would have dropped, so it then stays,
 * and a lenient copy goes down. */
void route_condition(Planner *planner, const Expr *condition, bool drops_rows, Exprs *down,
                     Exprs *stay);

/* Tells a scan what the filter above it will ask. */
void scan_set_filter(Planner *planner, Plan *plan, const Expr *condition);
