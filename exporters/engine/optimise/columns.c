/* On the way down, each node keeps the columns that those above have marked, and marks what it
 * needs for them. On the way up, it turns ids into positions in what its inputs now give. */
#include "engine/optimise/optimise.h"

typedef enum Use { USE_TEXT = 1, USE_VALUES = 2 } Use;

typedef struct Settler {
    Planner *planner;
    uint8_t *uses;     /* By id: a sum of Use. */
    size_t *positions; /* By id, for the node in hand. */
} Settler;

static Plan *settle(Settler *settler, Plan *plan);

static void mark_expr(Settler *settler, const Expr *expr, uint8_t use)
{
    if (expr->kind == EXPR_COLUMN)
        settler->uses[expr->column] |= use;
    for (size_t i = 0; i < expr->args.count; i++)
        mark_expr(settler, expr->args.items[i],
                  expr_decodes_argument(expr, i) ? USE_VALUES : USE_TEXT);
}

static bool is_used(const Settler *settler, PlanColumn column)
{
    return settler->uses[column.id] != 0;
}

/* The places of the plan's columns that are used, which become its only columns. */
static ColumnRefs keep_used(Settler *settler, Plan *plan)
{
    ColumnRefs places = {0};
    PlanColumns kept = {0};
    for (size_t i = 0; i < plan->columns.count; i++) {
        if (!is_used(settler, plan->columns.items[i]))
            continue;
        ARRAY_PUSH(settler->planner->arena, &places, i);
        ARRAY_PUSH(settler->planner->arena, &kept, plan->columns.items[i]);
    }
    plan->columns = kept;
    return places;
}

static Exprs exprs_at(Planner *planner, const Exprs *exprs, ColumnRefs places)
{
    Exprs picked = {0};
    for (size_t i = 0; i < places.count; i++)
        ARRAY_PUSH(planner->arena, &picked, exprs->items[places.items[i]]);
    return picked;
}

/* The second input's columns count on from the first's. */
static void settle_inputs(Settler *settler, Plan *plan)
{
    for (size_t i = 0; i < plan->inputs.count; i++)
        plan->inputs.items[i] = settle(settler, plan->inputs.items[i]);
    size_t position = 0;
    for (size_t i = 0; i < plan->inputs.count; i++) {
        const PlanColumns *columns = &plan->inputs.items[i]->columns;
        for (size_t c = 0; c < columns->count; c++)
            settler->positions[columns->items[c].id] = position++;
    }
}

static const Expr *at_position(Planner *planner, const Expr *expr, const void *positions)
{
    if (expr->kind != EXPR_COLUMN)
        return NULL;
    Expr *copy = ARENA_UNINIT(planner->arena, Expr, 1);
    *copy = *expr;
    copy->column = ((const size_t *)positions)[expr->column];
    return copy;
}

static const Expr *place_expr(Settler *settler, const Expr *expr)
{
    return expr_rewrite(settler->planner, expr, at_position, settler->positions);
}

/* Every plain reference that a node holds: first they are marked, and later placed. */
typedef ARRAY(size_t *) References;

static size_t *refer_to_all(Settler *settler, References *references, const size_t *ids,
                            size_t count)
{
    Arena *arena = settler->planner->arena;
    size_t *copy = ARENA_UNINIT(arena, size_t, count);
    for (size_t i = 0; i < count; i++) {
        copy[i] = ids[i];
        ARRAY_PUSH(arena, references, &copy[i]);
    }
    return copy;
}

static void refer_to_columns(Settler *settler, References *references, ColumnRefs *columns)
{
    columns->items = refer_to_all(settler, references, columns->items, columns->count);
    columns->capacity = columns->count;
}

static SetCall refer_to_call(Settler *settler, References *references, SetCall call)
{
    call.args = refer_to_all(settler, references, call.args, call.arg_count);
    return call;
}

static void refer_to_order(Settler *settler, References *references, SortKeys *order)
{
    Arena *arena = settler->planner->arena;
    SortKey *keys = ARENA_UNINIT(arena, SortKey, order->count);
    for (size_t i = 0; i < order->count; i++) {
        keys[i] = order->items[i];
        ARRAY_PUSH(arena, references, &keys[i].column);
    }
    *order = (SortKeys){keys, order->count, order->count};
}

static void refer_to_keys(Settler *settler, References *references, JoinPlan *join)
{
    Arena *arena = settler->planner->arena;
    JoinKey *keys = ARENA_UNINIT(arena, JoinKey, join->keys.count);
    for (size_t i = 0; i < join->keys.count; i++) {
        keys[i] = join->keys.items[i];
        ARRAY_PUSH(arena, references, &keys[i].left);
        ARRAY_PUSH(arena, references, &keys[i].right);
    }
    join->keys.items = keys;
    join->keys.capacity = join->keys.count;
}

static void prune_aggregate(Settler *settler, Plan *plan, References *references)
{
    Arena *arena = settler->planner->arena;
    AggregatePlan *aggregate = &plan->aggregate;
    SetCalls calls = {0};
    PlanColumns columns = {0};
    for (size_t i = 0; i < plan->columns.count; i++) {
        size_t call = i - aggregate->keys.count;
        if (call < aggregate->calls.count) {
            if (i > 0 && !is_used(settler, plan->columns.items[i]))
                continue;
            ARRAY_PUSH(arena, &calls,
                       refer_to_call(settler, references, aggregate->calls.items[call]));
        }
        ARRAY_PUSH(arena, &columns, plan->columns.items[i]);
    }
    aggregate->calls = calls;
    plan->columns = columns;
    refer_to_columns(settler, references, &aggregate->keys);
}

static void prune_window(Settler *settler, Plan *plan, References *references)
{
    Arena *arena = settler->planner->arena;
    WindowPlan window = {plan->window.partition, plan->window.order, {0}, plan->window.top};
    PlanColumns added = {0};
    for (size_t i = 0; i < plan->added.count; i++) {
        if (!is_used(settler, plan->added.items[i]))
            continue;
        WindowCall call = plan->window.calls.items[i];
        call.call = refer_to_call(settler, references, call.call);
        ARRAY_PUSH(arena, &window.calls, call);
        ARRAY_PUSH(arena, &added, plan->added.items[i]);
    }
    refer_to_columns(settler, references, &window.partition);
    refer_to_order(settler, references, &window.order);
    plan->window = window;
    plan->added = added;
}

static void prune_carried(Settler *settler, Plan *plan, size_t added_count)
{
    Arena *arena = settler->planner->arena;
    plan->columns.count -= added_count;
    keep_used(settler, plan);
    for (size_t i = 0; i < plan->columns.count; i++)
        ARRAY_PUSH(arena, &plan->carried, plan->columns.items[i].id);
    for (size_t i = 0; i < plan->added.count; i++)
        ARRAY_PUSH(arena, &plan->columns, plan->added.items[i]);
}

static References list_references(Settler *settler, Plan *plan)
{
    References references = {0};
    if (plan->kind == PLAN_AGGREGATE)
        prune_aggregate(settler, plan, &references);
    if (plan->kind == PLAN_WINDOW)
        prune_window(settler, plan, &references);
    if (plan->kind == PLAN_SORT)
        refer_to_order(settler, &references, &plan->sort.keys);
    if (plan->kind == PLAN_GENERATE)
        plan->generate.call = refer_to_call(settler, &references, plan->generate.call);
    if (plan->kind == PLAN_JOIN)
        refer_to_keys(settler, &references, &plan->join);
    return references;
}

static Plan *settle_operator(Settler *settler, Plan *plan)
{
    size_t added_count = plan->added.count;
    References references = list_references(settler, plan);
    if (plan->kind == PLAN_WINDOW && plan->added.count == 0)
        return settle(settler, plan->inputs.items[0]);
    if (plan->kind != PLAN_AGGREGATE)
        prune_carried(settler, plan, added_count);
    const Expr **condition = plan->kind == PLAN_FILTER ? &plan->condition : NULL;
    if (plan->kind == PLAN_JOIN && plan->join.residual)
        condition = &plan->join.residual;
    if (condition)
        mark_expr(settler, *condition, USE_VALUES);
    for (size_t i = 0; i < references.count; i++)
        settler->uses[*references.items[i]] |= USE_VALUES;

    settle_inputs(settler, plan);
    if (condition)
        *condition = place_expr(settler, *condition);
    for (size_t i = 0; i < references.count; i++)
        *references.items[i] = settler->positions[*references.items[i]];
    for (size_t i = 0; i < plan->carried.count; i++)
        plan->carried.items[i] = settler->positions[plan->carried.items[i]];
    for (size_t i = 0; plan->kind == PLAN_JOIN && i < plan->join.keys.count; i++)
        plan->join.keys.items[i].right -= plan->inputs.items[0]->columns.count;
    return plan;
}

static bool only_copies(const Plan *plan)
{
    for (size_t i = 0; i < plan->exprs.count; i++)
        if (plan->exprs.items[i]->kind != EXPR_COLUMN)
            return false;
    return true;
}

static bool changes_nothing(const Plan *plan)
{
    for (size_t i = 0; i < plan->exprs.count; i++)
        if (plan->exprs.items[i]->kind != EXPR_COLUMN || plan->exprs.items[i]->column != i)
            return false;
    return plan->exprs.count == plan->inputs.items[0]->columns.count;
}

static const Expr *computed_below(UNUSED Planner *planner, const Expr *expr, const void *exprs)
{
    return expr->kind == EXPR_COLUMN ? ((const Exprs *)exprs)->items[expr->column] : NULL;
}

/* Two projections become one where that computes nothing twice, and an idle one goes. */
static Plan *tidy_project(Planner *planner, Plan *plan)
{
    Plan *input = plan->inputs.items[0];
    if (input->kind == PLAN_PROJECT &&
        (only_copies(input) || (only_copies(plan) && plan->exprs.count == input->exprs.count))) {
        for (size_t i = 0; i < plan->exprs.count; i++)
            plan->exprs.items[i] =
                expr_rewrite(planner, plan->exprs.items[i], computed_below, &input->exprs);
        input = plan->inputs.items[0] = input->inputs.items[0];
    }
    if (!changes_nothing(plan))
        return plan;
    input->columns = plan->columns;
    return input;
}

static Plan *settle_project(Settler *settler, Plan *plan)
{
    plan->exprs = exprs_at(settler->planner, &plan->exprs, keep_used(settler, plan));
    for (size_t i = 0; i < plan->exprs.count; i++)
        mark_expr(settler, plan->exprs.items[i], settler->uses[plan->columns.items[i].id]);
    settle_inputs(settler, plan);
    for (size_t i = 0; i < plan->exprs.count; i++)
        plan->exprs.items[i] = place_expr(settler, plan->exprs.items[i]);
    return tidy_project(settler->planner, plan);
}

/* Each input is made to give exactly the union's columns. */
static Plan *settle_union(Settler *settler, Plan *plan)
{
    Planner *planner = settler->planner;
    ColumnRefs places = keep_used(settler, plan);
    for (size_t i = 0; i < plan->inputs.count; i++) {
        Plan *input = plan->inputs.items[i];
        Exprs all = columns_as_exprs(planner, &input->columns);
        input = plan_project(planner, input, exprs_at(planner, &all, places), plan->columns);
        plan->inputs.items[i] = settle(settler, input);
    }
    return plan;
}

static Plan *settle_scan(Settler *settler, Plan *plan)
{
    ColumnRefs indexes = keep_used(settler, plan);
    ScanColumn *columns = ARENA_ARRAY(settler->planner->arena, ScanColumn, indexes.count);
    for (size_t i = 0; i < indexes.count; i++)
        columns[i] =
            (ScanColumn){indexes.items[i], settler->uses[plan->columns.items[i].id] == USE_VALUES};
    plan->scan.request.columns = columns;
    plan->scan.request.column_count = indexes.count;
    return plan;
}

static Plan *settle_values(Settler *settler, Plan *plan)
{
    ColumnRefs places = keep_used(settler, plan);
    Exprs *rows = ARENA_ARRAY(settler->planner->arena, Exprs, plan->rows.count);
    for (size_t i = 0; i < plan->rows.count; i++)
        rows[i] = exprs_at(settler->planner, &plan->rows.items[i], places);
    plan->rows.items = rows;
    return plan;
}

static Plan *settle(Settler *settler, Plan *plan)
{
    switch (plan->kind) {
    case PLAN_SCAN:
        return settle_scan(settler, plan);
    case PLAN_VALUES:
        return settle_values(settler, plan);
    case PLAN_PROJECT:
        return settle_project(settler, plan);
    case PLAN_UNION_ALL:
        return settle_union(settler, plan);
    case PLAN_LIMIT:
        settle_inputs(settler, plan);
        return plan_refresh(settler->planner, plan);
    default:
        return settle_operator(settler, plan);
    }
}

static Settler settler_for(Planner *planner, const Plan *plan)
{
    Settler settler = {planner, ARENA_ARRAY(planner->arena, uint8_t, planner->column_count),
                       ARENA_ARRAY(planner->arena, size_t, planner->column_count)};
    for (size_t i = 0; i < plan->columns.count; i++)
        settler.uses[plan->columns.items[i].id] = USE_TEXT;
    return settler;
}

Plan *settle_columns(Planner *planner, Plan *plan)
{
    Settler settler = settler_for(planner, plan);
    return settle(&settler, plan);
}

const uint8_t *find_uses(Planner *planner, const Plan *plan)
{
    Settler settler = settler_for(planner, plan);
    settle(&settler, plan_copy(planner, plan));
    return settler.uses;
}
