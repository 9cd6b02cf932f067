/* open.h: a bound plan as a Source. */
#pragma once

#include "engine/planner.h"

/* An optimised copy, which leaves `plan` as it is. */
MUST_USE bool plan_optimise(Planner *planner, const Plan *plan, Plan **out, Error *err);
/* Optimises and opens it. Its groupings, joins, sorts and windows share `memory` evenly. */
MUST_USE bool plan_open(Planner *planner, const Plan *plan, uint64_t memory, Source **out,
                        Error *err);
