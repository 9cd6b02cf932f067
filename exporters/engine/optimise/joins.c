#include "engine/optimise/optimise.h"

/* Sizes are guesses in bytes, and need only be good enough to tell a large side from a small one.
 */
#define UNKNOWN_TABLE (64 * MIB)
#define ROW 100.0
#define HELD_ROW 64.0 /* Besides its columns. */
#define TEXT_COLUMN 16.0
#define OTHER_COLUMN 8.0
/* Below this, holding the wrong side costs little, and the rows keep the left's order. */
#define WORTH_SWAPPING (1.0 * MIB)

static bool can_swap(const Plan *plan)
{
    return plan->kind == PLAN_JOIN && plan->join.kind <= JOIN_FULL;
}

static void swap_sides(Plan *plan)
{
    Plan *left = plan->inputs.items[0];
    plan->inputs.items[0] = plan->inputs.items[1];
    plan->inputs.items[1] = left;
    JoinKind kind = plan->join.kind;
    plan->join.kind = kind == JOIN_LEFT ? JOIN_RIGHT : kind == JOIN_RIGHT ? JOIN_LEFT : kind;
}

static bool as_key(Planner *planner, const Plan *plan, const Expr *condition, Equality *out)
{
    const PlanColumns *left = &plan->inputs.items[0]->columns;
    return !condition->random && expr_as_equality(planner, condition, left, out) &&
           expr_column_in(out->sides[0], left) && out->sides[1]->kind != EXPR_CONSTANT;
}

static void add_key(Planner *planner, Plan *plan, const Equality *equality, Extension sides[2])
{
    JoinKey key = {extension_add(planner, &sides[0], equality->sides[0]).id,
                   extension_add(planner, &sides[1], equality->sides[1]).id, equality->nulls_match};
    ARRAY_PUSH(planner->arena, &plan->join.keys, key);
}

/* Only IN's own comparison may make a mark NULL: any other condition that is NULL is just not met.
 */
static void settle_mark(Planner *planner, Plan *plan, Extension sides[2])
{
    JoinPlan *join = &plan->join;
    Equality equality;
    if (!join->keys.count && !join->residual && as_key(planner, plan, join->test, &equality) &&
        !equality.adds_nulls) {
        add_key(planner, plan, &equality, sides);
        join->null_aware = true;
        return;
    }
    Exprs parts = {0};
    if (join->residual)
        expr_split(planner, expr_or_else(planner, join->residual, (Value){.flag = false}), &parts);
    expr_split(planner, join->test, &parts);
    join->residual = expr_conjoin(planner, parts);
}

static void choose_keys(Planner *planner, Plan *plan)
{
    Extension sides[2] = {{.input = plan->inputs.items[0]}, {.input = plan->inputs.items[1]}};
    Exprs conditions = {0}, rest = {0};
    expr_split(planner, plan->join.residual, &conditions);
    for (size_t i = 0; i < conditions.count; i++) {
        Equality equality;
        if (as_key(planner, plan, conditions.items[i], &equality))
            add_key(planner, plan, &equality, sides);
        else
            ARRAY_PUSH(planner->arena, &rest, conditions.items[i]);
    }
    plan->join.residual = expr_conjoin(planner, rest);
    if (plan->join.kind == JOIN_MARK)
        settle_mark(planner, plan, sides);
    for (size_t side = 0; side < 2; side++)
        plan->inputs.items[side] = extension_apply(planner, &sides[side]);
}

typedef struct Chooser {
    Planner *planner;
    const Plan *top;
    const uint8_t *uses; /* From find_uses(), once it is needed. */
} Chooser;

/* What it would take to hold the columns that are used, for each byte of the table. */
static double held_share(const Plan *scan, const uint8_t *uses)
{
    double all = 1, held = HELD_ROW;
    for (size_t i = 0; i < scan->columns.count; i++) {
        PlanColumn column = scan->columns.items[i];
        double width = type_layout(column.type) >= LAYOUT_TEXT ? TEXT_COLUMN : OTHER_COLUMN;
        all += width;
        held += uses[column.id] ? width : 0;
    }
    return held / all;
}

static bool measure_scan(Chooser *chooser, const Plan *plan, double *size, Error *err)
{
    const ScanPlan *scan = &plan->scan;
    uint64_t bytes = UNKNOWN_TABLE;
    TRY(!scan->driver->measure ||
        scan->driver->measure(scan->table, &scan->request, chooser->planner->runtime, &bytes, err));
    if (!chooser->uses)
        chooser->uses = find_uses(chooser->planner, chooser->top);
    *size = (double)bytes * held_share(plan, chooser->uses);
    return true;
}

static double size_of_node(const Plan *plan, double first, double all)
{
    switch (plan->kind) {
    case PLAN_VALUES:
        return ROW * (double)plan->rows.count;
    case PLAN_FILTER:
        return first / 2;
    case PLAN_LIMIT:
        return MIN(first, ROW * (double)plan->limit.count);
    case PLAN_AGGREGATE:
        return plan->aggregate.keys.count ? first / 4 : ROW;
    case PLAN_JOIN:
        return can_swap(plan) ? all : first;
    default:
        return all;
    }
}

/* Tables are measured only below a join that could use the answer. */
static bool choose(Chooser *chooser, Plan *plan, bool measured, double *size, Error *err)
{
    if (plan->kind == PLAN_SCAN && measured)
        return measure_scan(chooser, plan, size, err);
    double first = 0, last = 0, all = 0;
    for (size_t i = 0; i < plan->inputs.count; i++) {
        TRY(choose(chooser, plan->inputs.items[i], measured || can_swap(plan), &last, err));
        first = i == 0 ? last : first;
        all += last;
    }
    if (can_swap(plan) && last > WORTH_SWAPPING && last > 1.5 * first)
        swap_sides(plan);
    if (plan->kind == PLAN_JOIN)
        choose_keys(chooser->planner, plan);
    *size = size_of_node(plan, first, all);
    return true;
}

bool choose_joins(Planner *planner, Plan *plan, Error *err)
{
    double size;
    return choose(&(Chooser){planner, plan}, plan, false, &size, err);
}
