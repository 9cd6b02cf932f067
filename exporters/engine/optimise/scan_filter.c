/* What a table is told of the filter above it. That filter still runs, so each form here may let
 * through more than it does, and must never let through less. */
#include "engine/functions/cast.h"
#include "engine/optimise/optimise.h"
#include "values/text.h"

typedef ARRAY(Condition) Conditions;

static const Expr *by_index(Planner *planner, const Expr *expr, const void *columns)
{
    if (expr->kind != EXPR_COLUMN)
        return NULL;
    PlanColumn column = {columns_find(columns, expr->column), expr->name, expr->type};
    return expr_column(planner, column);
}

/* Whether the column's values keep their order, and stay apart, as values of type `compared`. */
static bool orders_alike(const Type *column, const Type *compared)
{
    if (type_is_string(column) && column->kind != TYPE_CHAR)
        return type_is_string(compared) && compared->kind != TYPE_CHAR;
    if (type_is_integer(column) && column->kind < TYPE_BIGINT && compared->kind == TYPE_DOUBLE)
        return true;
    return (type_is_exact(column) && type_is_exact(compared)) ||
           (column->kind == compared->kind && !type_is_nested(column));
}

/* The call's constant argument as a value of the column's type, if it is exactly one. */
static bool as_column_value(Planner *planner, const Expr *call, size_t column, size_t index,
                            Value *out)
{
    const Type *type = call->args.items[column]->type;
    Argument constant = call->call->args[index];
    if (!constant.constant || constant.constant->is_null || !orders_alike(type, constant.type) ||
        !orders_alike(type, call->call->args[column].type))
        return false;
    const TimeZone *zone = planner->runtime->zone;
    *out = value_cast(constant.type, *constant.constant, type, zone, planner->arena);
    Value back = value_cast(type, *out, constant.type, zone, planner->arena);
    return value_compare(constant.type, back, *constant.constant) == 0;
}

/* Compares argument `column` with the `count` arguments from `first` on. */
static bool comparison(Planner *planner, const Expr *call, ConditionKind kind, size_t column,
                       size_t first, size_t count, Condition *out)
{
    if (call->args.items[column]->kind != EXPR_COLUMN)
        return false;
    Value *values = ARENA_ARRAY(planner->arena, Value, count);
    for (size_t i = 0; i < count; i++)
        if (!as_column_value(planner, call, column, first + i, &values[i]))
            return false;
    *out = (Condition){
        .kind = kind, .column = call->args.items[column]->column, .values = values, .count = count};
    return true;
}

static bool combine(ConditionKind kind, Conditions parts, Condition *out)
{
    if (parts.count == 0)
        return false;
    *out = parts.count == 1 ? parts.items[0]
                            : (Condition){.kind = kind, .parts = parts.items, .count = parts.count};
    return true;
}

static bool from_call(Planner *planner, const Expr *call, Condition *out)
{
    static const struct {
        const char *name;
        ConditionKind kind, mirrored;
    } comparisons[] = {
        {"=", CONDITION_EQUAL, CONDITION_EQUAL},
        {"<=>", CONDITION_EQUAL, CONDITION_EQUAL},
        {"<>", CONDITION_NOT_EQUAL, CONDITION_NOT_EQUAL},
        {"<", CONDITION_LESS, CONDITION_GREATER},
        {"<=", CONDITION_LESS_EQUAL, CONDITION_GREATER_EQUAL},
        {">", CONDITION_GREATER, CONDITION_LESS},
        {">=", CONDITION_GREATER_EQUAL, CONDITION_LESS_EQUAL},
    };
    for (size_t i = 0; i < COUNT_OF(comparisons); i++)
        if (expr_is_call(call, comparisons[i].name))
            return comparison(planner, call, comparisons[i].kind, 0, 1, 1, out) ||
                   comparison(planner, call, comparisons[i].mirrored, 1, 0, 1, out);
    if (expr_is_call(call, "in"))
        return comparison(planner, call, CONDITION_IN, 0, 1, call->args.count - 1, out);
    if (expr_is_call(call, "isnull"))
        return comparison(planner, call, CONDITION_IS_NULL, 0, 0, 0, out);
    if (expr_is_call(call, "isnotnull"))
        return comparison(planner, call, CONDITION_IS_NOT_NULL, 0, 0, 0, out);
    if (!expr_is_call(call, "between"))
        return false;
    Conditions ends = {0};
    Condition end;
    if (comparison(planner, call, CONDITION_GREATER_EQUAL, 0, 1, 1, &end))
        ARRAY_PUSH(planner->arena, &ends, end);
    if (comparison(planner, call, CONDITION_LESS_EQUAL, 0, 2, 1, &end))
        ARRAY_PUSH(planner->arena, &ends, end);
    return combine(CONDITION_AND, ends, out);
}

/* False if nothing can be said. */
static bool to_condition(Planner *planner, const Expr *expr, Condition *out)
{
    if (expr->kind != EXPR_AND && expr->kind != EXPR_OR)
        return from_call(planner, expr, out);
    Conditions parts = {0};
    for (size_t i = 0; i < expr->args.count; i++) {
        Condition part;
        if (to_condition(planner, expr->args.items[i], &part))
            ARRAY_PUSH(planner->arena, &parts, part);
        else if (expr->kind == EXPR_OR)
            return false;
    }
    return combine(expr->kind == EXPR_AND ? CONDITION_AND : CONDITION_OR, parts, out);
}

/* A row with only some columns: the others' vectors have no type. */
static bool is_unknown(const Expr *column, const void *row)
{
    return !((const Batch *)row)->columns[column->column].type;
}

static bool may_hold(const Expr *expr, const Batch *row, Worker *worker)
{
    if (expr->kind == EXPR_AND || expr->kind == EXPR_OR || expr->kind == EXPR_LENIENT) {
        bool decisive = expr->kind == EXPR_OR;
        for (size_t i = 0; i < expr->args.count; i++)
            if (may_hold(expr->args.items[i], row, worker) == decisive)
                return decisive;
        return !decisive;
    }
    Selection selected;
    Error ignored;
    return expr->random || expr_find_column(expr, is_unknown, row) ||
           !expr_select(expr, row, worker, &selected, &ignored) || selected.count == 1;
}

/* A value that cannot be read rules nothing out: the table has its own rules for those. */
static bool test_partition(void *context, const char *const *values, size_t known, bool *wanted,
                           UNUSED Error *err)
{
    const ScanPlan *scan = context;
    const TableDef *table = scan->table;
    bool as_hive = scan->runtime->bad_records == BAD_RECORDS_HIVE;
    OWNED(Arena) arena = arena_new();
    Batch row = batch_new(table->columns.count, 1, arena);
    for (size_t i = 0; i < known; i++) {
        size_t index = table_data_columns(table) + i;
        const Type *type = table->columns.items[index].type;
        Value value = VALUE_NULL;
        if (values[i] ? text_parse(type, arena_copy(arena, str_of(values[i])), &(TextOptions){0},
                                   arena, &value) != NULL
                      : as_hive && type_is_string(type))
            continue;
        if (!as_hive || type_is_string(type) || !values[i] ||
            str_equal(str_of(values[i]),
                      value.is_null ? STR_EMPTY : text_print(type, value, arena)))
            row.columns[index] = vector_repeat(type, value, 1, arena);
    }
    *wanted = may_hold(scan->filter, &row, &(Worker){.scratch = arena, .runtime = scan->runtime});
    return true;
}

static bool is_partition_column(const Expr *column, const void *context)
{
    const TableDef *table = context;
    return column->column - table_data_columns(table) < table->partition_columns;
}

void scan_set_filter(Planner *planner, Plan *plan, const Expr *condition)
{
    ScanPlan *scan = &plan->scan;
    if (!condition)
        return;
    scan->filter = expr_rewrite(planner, condition, by_index, &plan->columns);
    Condition *simple = ARENA_NEW(planner->arena, Condition);
    if (to_condition(planner, scan->filter, simple))
        scan->request.condition = simple;
    if (expr_find_column(scan->filter, is_partition_column, scan->table))
        scan->request.partitions = (PartitionFilter){test_partition, scan};
}
