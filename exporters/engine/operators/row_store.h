/* row_store.h: rows kept in their order, in memory or on disk, to be read any number of times. */
#pragma once

#include "engine/plan.h"

typedef struct RowStore RowStore;

/* `memory` is its share of runtime->memory. Borrows the runtime and the columns' types. */
RowStore *row_store_new(const PlanColumns *columns, Runtime *runtime, uint64_t memory);
void row_store_free(RowStore *store);
MUST_USE bool row_store_fill(RowStore *store, Source *input, Error *err); /* Once. Frees `input`. */
/* Gives these of its columns. The source borrows both arguments. */
Source *row_store_open(const RowStore *store, ColumnRefs columns);
