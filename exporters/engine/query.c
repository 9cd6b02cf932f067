#include "engine/query.h"

#include "engine/bind/binder.h"
#include "engine/explain.h"
#include "engine/functions/cast.h"
#include "engine/open.h"
#include "engine/shared_from.h"

struct Query {
    Planner planner;
    Plan *plan; /* As bound: a projection. Each opening optimises a copy. */
    Location where;
    Schema schema;
    Names headings;
    QueryFacts facts;
    uint64_t memory_lent; /* To a SharedFrom. */
};

static void count_scans(Query *query, const Plan *plan)
{
    for (size_t i = 0; i < plan->inputs.count; i++)
        count_scans(query, plan->inputs.items[i]);
    if (plan->kind != PLAN_SCAN)
        return;
    for (size_t i = 0; i < query->facts.tables.count; i++) {
        if (query->facts.tables.items[i].table == plan->scan.table) {
            query->facts.tables.items[i].scans++;
            return;
        }
    }
    ARRAY_PUSH(query->planner.arena, &query->facts.tables, (TableUse){plan->scan.table, 1});
}

static const char *unique_heading(Arena *arena, const Items *items, size_t index)
{
    const Item *item = &items->items[index];
    const char *table = item->table ? item->table : "";
    size_t repeats = 0;
    for (const Item *other = items->items; other < item; other++)
        repeats += strcmp(other->name, item->name) == 0 &&
                   strcmp(other->table ? other->table : "", table) == 0;
    const char *heading = arena_printf(arena, "%s%s%s", table, item->table ? "." : "", item->name);
    return repeats ? arena_printf(arena, "%s_%zu", heading, repeats) : heading;
}

bool query_bind(const QueryContext *context, const AstQuery *ast, Query **out, Error *err)
{
    OWNED(Query) query = NEW(Query);
    Arena *arena = arena_new();
    query->planner = (Planner){.arena = arena, .runtime = context->runtime};
    Binder binder = {.planner = &query->planner,
                     .context = context,
                     .facts = &query->facts,
                     .database = context->database ? context->database : "default",
                     .macros = context->macros,
                     .err = err};
    Bound bound;
    bool unique = true;
    TRY(binder_setting(&binder, "hive.resultset.use.unique.column.names", &unique));
    TRY(bind_query(&binder, ast, NULL, &bound));
    query->plan = bound.plan;
    query->where = ast->where;
    for (size_t i = 0; i < bound.items.count; i++) {
        const Item *item = &bound.items.items[i];
        ARRAY_PUSH(arena, &query->schema, (Field){item->name, item->expr->type});
        ARRAY_PUSH(arena, &query->headings,
                   item->heading ? item->heading
                   : unique      ? unique_heading(arena, &bound.items, i)
                                 : item->name);
    }
    count_scans(query, query->plan);
    *out = TAKE(query);
    return true;
}

void query_free(Query *query)
{
    if (query)
        arena_free(query->planner.arena);
    free(query);
}

const Schema *query_schema(const Query *query)
{
    return &query->schema;
}

const char *query_heading(const Query *query, size_t column)
{
    return query->headings.items[column];
}

const QueryFacts *query_facts(const Query *query)
{
    return &query->facts;
}

bool query_cast_to(Query *query, const Field *columns, size_t count, const char *target, Error *err)
{
    Planner *planner = &query->planner;
    if (count != query->schema.count)
        return fail(err, ERROR_USAGE, "\"%s\" takes %zu column%s, but the query gives %zu", target,
                    count, count == 1 ? "" : "s", query->schema.count);
    Exprs exprs = columns_as_exprs(planner, &query->plan->columns);
    PlanColumns results = {0};
    for (size_t i = 0; i < count; i++) {
        const char *name = arena_strdup(planner->arena, columns[i].name);
        const Type *from = exprs.items[i]->type, *to = columns[i].type;
        if (!type_equal(from, to) && !cast_is_allowed(from, to))
            return fail(err, ERROR_USAGE, "column \"%s\" of \"%s\" is %s, and cannot take %s", name,
                        target, type_show(to).text, type_show(from).text);
        const char *purpose = arena_printf(planner->arena, "column \"%s\" of \"%s\"", name, target);
        exprs.items[i] = expr_cast_checked(planner, exprs.items[i], to, purpose, query->where);
        ARRAY_PUSH(planner->arena, &results, column_new(planner, name, to));
        query->schema.items[i] = (Field){name, to};
        query->headings.items[i] = name;
    }
    query->plan = plan_project(planner, query->plan, exprs, results);
    return true;
}

static void set_range(Plan *plan, const TableDef *table, const Range *range)
{
    for (size_t i = 0; i < plan->inputs.count; i++)
        set_range(plan->inputs.items[i], table, range);
    if (plan->kind == PLAN_SCAN && plan->scan.table == table)
        plan->scan.request.range = range;
}

void query_set_range(Query *query, const TableDef *table, const Range *range)
{
    set_range(query->plan, table, range);
}

bool queries_share_from(Query *const *queries, size_t count, const AstFrom *from, SharedFrom **out,
                        Error *err)
{
    Planner *first = &queries[0]->planner;
    uint64_t store_memory = first->runtime->memory / 4;
    Branch *branches = ARENA_ARRAY(first->arena, Branch, count);
    for (size_t i = 0; i < count; i++) {
        branches[i] = (Branch){&queries[i]->planner, queries[i]->plan};
        queries[i]->memory_lent = store_memory;
    }
    return shared_from_read(branches, count, from, store_memory, out, err);
}

bool query_open(Query *query, Source **out, Error *err)
{
    uint64_t memory = query->planner.runtime->memory - query->memory_lent;
    return plan_open(&query->planner, query->plan, memory, out, err);
}

bool query_explain(Query *query, Buffer *out, Error *err)
{
    Plan *plan;
    return plan_optimise(&query->planner, query->plan, &plan, err) && explain_plan(plan, out, err);
}
