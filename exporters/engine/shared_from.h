/* shared_from.h: the FROM of a multi-insert, read once for all its branches.
 *
 *     FROM -> what any branch's filter keeps -> store -> a scan in each branch
 *
 * Each branch sees the store as a table, so the optimiser says what the branch wants of it. */
#pragma once

#include "engine/planner.h"
#include "engine/query.h"

typedef struct Branch {
    Planner *planner;
    Plan *plan; /* As bound. */
} Branch;

/* Changes the plans to read the store, which keeps `store_memory` of the runtime's. */
MUST_USE bool shared_from_read(const Branch *branches, size_t count, const AstFrom *from,
                               uint64_t store_memory, SharedFrom **out, Error *err);
