#include "engine/shared_from.h"

#include "engine/open.h"
#include "engine/operators/row_store.h"
#include "engine/operators/rows.h"

struct SharedFrom {
    Planner *planner; /* The first branch's, which holds all but the store. */
    Plan *rows;       /* The FROM. Its columns are in the same places in every branch. */
    TableDef table;
    ColumnRefs kept;      /* The place among those of each of the store's columns. */
    ARRAY(Exprs) filters; /* The conditions of each scan. */
    RowStore *store;
};

static bool open_scan(const TableDef *table, const Scan *scan, UNUSED Runtime *runtime,
                      Source **out, UNUSED Error *err)
{
    SharedFrom *shared = table->owner;
    Arena *arena = shared->planner->arena;
    ColumnRefs columns = {0};
    for (size_t i = 0; i < scan->column_count; i++)
        ARRAY_PUSH(arena, &columns,
                   column_refs_include(&shared->kept, scan->columns[i].index, arena));
    *out = row_store_open(shared->store, columns);
    return true;
}

static void take_rows(SharedFrom *shared, const Plan *plan)
{
    shared->rows = plan_copy(shared->planner, plan);
    for (size_t i = 0; i < plan->columns.count; i++)
        ARRAY_PUSH(shared->planner->arena, &shared->table.columns,
                   (Field){plan->columns.items[i].name, plan->columns.items[i].type});
}

static void replace_with_scan(SharedFrom *shared, Plan *plan, const AstFrom *from)
{
    static const TableOps driver = {.name = "store", .open_scan = open_scan};
    if (plan->from != from) {
        for (size_t i = 0; i < plan->inputs.count; i++)
            replace_with_scan(shared, plan->inputs.items[i], from);
        return;
    }
    if (!shared->rows)
        take_rows(shared, plan);
    ScanPlan scan = {&shared->table, &driver, {.limit = NO_LIMIT}, NULL, shared->planner->runtime};
    *plan = (Plan){.kind = PLAN_SCAN, .columns = plan->columns, .scan = scan};
}

static const Expr *column_of_rows(Planner *planner, const Expr *expr, const void *rows)
{
    if (expr->kind != EXPR_COLUMN)
        return NULL;
    return expr_column(planner, ((const Plan *)rows)->columns.items[expr->column]);
}

/* The branch asks its conditions again, so one that would fail here is left to fail there. */
static void note_wants(SharedFrom *shared, const Plan *optimised)
{
    Planner *planner = shared->planner;
    const ScanPlan *scan = &optimised->scan;
    for (size_t i = 0; i < optimised->inputs.count; i++)
        note_wants(shared, optimised->inputs.items[i]);
    if (optimised->kind != PLAN_SCAN || scan->table != &shared->table)
        return;
    for (size_t i = 0; i < scan->request.column_count; i++)
        column_refs_include(&shared->kept, scan->request.columns[i].index, planner->arena);
    Exprs conditions = {0};
    if (scan->filter)
        expr_split(planner, expr_rewrite(planner, scan->filter, column_of_rows, shared->rows),
                   &conditions);
    for (size_t i = 0; i < conditions.count; i++)
        conditions.items[i] = expr_lenient(planner, conditions.items[i]);
    ARRAY_PUSH(planner->arena, &shared->filters, conditions);
}

static bool is_in_every_filter(const SharedFrom *shared, const Expr *condition)
{
    for (size_t i = 0; i < shared->filters.count; i++)
        TRY(exprs_find(&shared->filters.items[i], condition) != STR_NOT_FOUND);
    return true;
}

/* What all the filters share is taken out of the OR, where it could not join or prune tables. */
static const Expr *wanted_by_any(const SharedFrom *shared)
{
    Planner *planner = shared->planner;
    Exprs common = {0}, choices = {0};
    for (size_t i = 0; i < shared->filters.count; i++) {
        Exprs filter = shared->filters.items[i], own = {0};
        for (size_t part = 0; part < filter.count; part++) {
            if (!is_in_every_filter(shared, filter.items[part]))
                ARRAY_PUSH(planner->arena, &own, filter.items[part]);
            else if (i == 0)
                ARRAY_PUSH(planner->arena, &common, filter.items[part]);
        }
        ARRAY_PUSH(planner->arena, &choices, expr_logic(planner, EXPR_AND, own));
    }
    ARRAY_PUSH(planner->arena, &common, expr_logic(planner, EXPR_OR, choices));
    return expr_conjoin(planner, common);
}

static Plan *wanted_rows(const SharedFrom *shared)
{
    Planner *planner = shared->planner;
    PlanColumns columns = {0};
    for (size_t i = 0; i < shared->kept.count; i++)
        ARRAY_PUSH(planner->arena, &columns, shared->rows->columns.items[shared->kept.items[i]]);
    return plan_project(planner, plan_filter(planner, shared->rows, wanted_by_any(shared)),
                        columns_as_exprs(planner, &columns), columns);
}

bool shared_from_read(const Branch *branches, size_t count, const AstFrom *from,
                      uint64_t store_memory, SharedFrom **out, Error *err)
{
    Planner *planner = branches->planner;
    SharedFrom *shared = *out = ARENA_NEW(planner->arena, SharedFrom);
    *shared = (SharedFrom){planner, .table.owner = shared};
    for (size_t i = 0; i < count; i++) {
        Plan *optimised;
        replace_with_scan(shared, branches[i].plan, from);
        TRY(plan_optimise(branches[i].planner, branches[i].plan, &optimised, err));
        note_wants(shared, optimised);
    }
    Runtime *runtime = planner->runtime;
    const Plan *rows = wanted_rows(shared);
    Source *source = NULL;
    shared->store = row_store_new(&rows->columns, runtime, store_memory);
    return plan_open(planner, rows, runtime->memory - store_memory, &source, err) &&
           row_store_fill(shared->store, source, err);
}

void shared_from_free(SharedFrom *shared)
{
    if (shared->store)
        row_store_free(shared->store);
}
