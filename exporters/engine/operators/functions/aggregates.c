/* count, sum and avg, and the table of the everyday aggregates. */
#include "engine/operators/functions/aggregate.h"
#include "engine/operators/functions/families.h"
#include "engine/operators/functions/sweep.h"
#include "values/decimal.h"

enum { TOTAL_SUM, TOTAL_AVERAGE };

static void count_step(UNUSED const Update *update, void *state, UNUSED size_t row)
{
    ++*(int64_t *)state;
}

static void count_update(const Update *update)
{
    update_each(update, count_step);
}

static void count_merge(UNUSED const BoundFunction *bound, void *into, const void *from,
                        UNUSED Arena *arena)
{
    *(int64_t *)into += *(const int64_t *)from;
}

static bool count_result(UNUSED const Finish *finish, void *state, Value *out)
{
    *out = (Value){.integer = *(int64_t *)state};
    return true;
}

DEFINE_SWEEP(count_sweep, sizeof(int64_t), int64_t, count_step, count_merge, count_result);
static const Aggregate count_aggregate = {
    sizeof(int64_t), count_update,           count_merge,
    count_result,    .ignores_values = true, .sweeps[LAYOUT_FLAG] = &count_sweep};

/* Exact whatever the order, so only a total that does not fit is an overflow. */
typedef struct __attribute__((packed, aligned(8))) ExactTotal {
    Int128 sum;
    int64_t count;
    int64_t wraps; /* Only for decimals: integers cannot fill the sum. */
} ExactTotal;

static void integer_step(const Update *update, void *state, size_t row)
{
    ExactTotal *total = state;
    total->sum += update->args->integers[row];
    total->count++;
}

static void integer_update(const Update *update)
{
    update_each(update, integer_step);
}

static void integer_merge(UNUSED const BoundFunction *bound, void *into, const void *from,
                          UNUSED Arena *arena)
{
    ((ExactTotal *)into)->sum += ((const ExactTotal *)from)->sum;
    ((ExactTotal *)into)->count += ((const ExactTotal *)from)->count;
}

__attribute__((cold, noinline)) static bool overflow(const Finish *finish)
{
    if (finish->like_hive)
        return true;
    error_set(finish->err, ERROR_DATA, "%s overflows %s", finish->bound->function->name,
              type_show(finish->bound->result).text);
    return error_hint(finish->err, "Cast its argument to %s.",
                      finish->bound->result->kind == TYPE_BIGINT ? "DECIMAL(38,0)"
                                                                 : "a wider DECIMAL or to DOUBLE");
}

static bool integer_result(const Finish *finish, void *state, Value *out)
{
    const ExactTotal *total = state;
    if (total->count == 0)
        return true;
    if (finish->bound->function->variant == TOTAL_AVERAGE) {
        *out = (Value){.real = (double)total->sum / (double)total->count};
        return true;
    }
    *out = (Value){.integer = (int64_t)total->sum};
    return out->integer == total->sum || overflow(finish);
}

DEFINE_SWEEP(integer_sweep, offsetof(ExactTotal, wraps), int64_t, integer_step, integer_merge,
             integer_result);
static const Aggregate integer_total = {offsetof(ExactTotal, wraps), integer_update, integer_merge,
                                        integer_result, .sweeps[LAYOUT_INTEGER] = &integer_sweep};

static ALWAYS_INLINE void add_digits(ExactTotal *total, Int128 digits, int64_t count)
{
    Int128 sum;
    if (UNLIKELY(__builtin_add_overflow(total->sum, digits, &sum)))
        total->wraps += digits < 0 ? -1 : 1;
    total->sum = sum;
    total->count += count;
}

static void decimal_step(const Update *update, void *state, size_t row)
{
    add_digits(state, update->args->wides[row], 1);
}

static void decimal_update(const Update *update)
{
    update_each(update, decimal_step);
}

static void decimal_merge(UNUSED const BoundFunction *bound, void *into, const void *from,
                          UNUSED Arena *arena)
{
    const ExactTotal *other = from;
    add_digits(into, other->sum, other->count);
    ((ExactTotal *)into)->wraps += other->wraps;
}

static bool decimal_result(const Finish *finish, void *state, Value *out)
{
    const ExactTotal *total = state;
    if (total->count == 0)
        return true;
    const BoundFunction *bound = finish->bound;
    Int128 digits = total->sum;
    bool fits = total->wraps == 0 && decimal_fits(digits, DECIMAL_MAX_PRECISION);
    if (fits && bound->function->variant == TOTAL_AVERAGE)
        fits = decimal_divide((Decimal){digits, bound->args->type->scale},
                              (Decimal){total->count, 0}, bound->result->scale, &digits);
    if (!fits || !decimal_fits(digits, bound->result->precision))
        return overflow(finish);
    *out = (Value){.wide = digits};
    return true;
}

DEFINE_SWEEP(decimal_sweep, sizeof(ExactTotal), Int128, decimal_step, decimal_merge,
             decimal_result);
static const Aggregate decimal_total = {sizeof(ExactTotal), decimal_update, decimal_merge,
                                        decimal_result, .sweeps[LAYOUT_WIDE] = &decimal_sweep};

static bool prepare_decimal_total(BoundFunction *bound, Arena *arena, UNUSED Error *err)
{
    const Type *type = bound->args->type;
    bool average = bound->function->variant == TOTAL_AVERAGE;
    int precision = MIN(type->precision + (average ? 4 : 10), DECIMAL_MAX_PRECISION);
    int scale = type->scale + (average ? precision - type->precision : 0);
    bound->result = type_decimal(arena, precision, scale);
    return true;
}

typedef struct RealTotal {
    double sum;
    int64_t count;
} RealTotal;

static void real_step(const Update *update, void *state, size_t row)
{
    RealTotal *total = state;
    total->sum += update->args->reals[row];
    total->count++;
}

static void real_update(const Update *update)
{
    update_each(update, real_step);
}

static void real_merge(UNUSED const BoundFunction *bound, void *into, const void *from,
                       UNUSED Arena *arena)
{
    ((RealTotal *)into)->sum += ((const RealTotal *)from)->sum;
    ((RealTotal *)into)->count += ((const RealTotal *)from)->count;
}

static bool real_result(const Finish *finish, void *state, Value *out)
{
    const RealTotal *total = state;
    bool average = finish->bound->function->variant == TOTAL_AVERAGE;
    if (total->count)
        *out = (Value){.real = average ? total->sum / (double)total->count : total->sum};
    return true;
}

DEFINE_SWEEP(real_sweep, sizeof(RealTotal), double, real_step, real_merge, real_result);
static const Aggregate real_total = {sizeof(RealTotal), real_update, real_merge, real_result,
                                     .sweeps[LAYOUT_REAL] = &real_sweep};

#define AGGREGATE(NAME, SIGNATURE, IMPLEMENTATION, DOC, CALL, RESULT, ...)                         \
    AGGREGATE_ENTRY(NAME, SIGNATURE, IMPLEMENTATION, DOC,                                          \
                    "SELECT " CALL " FROM (SELECT explode(array(2, 1, NULL, 2)) AS x) t", RESULT,  \
                    __VA_ARGS__)

static const Function functions[] = {
    AGGREGATE("count", "() -> bigint", count_aggregate, "count(*) counts rows.", "count(*)", "4"),
    AGGREGATE("count", "(any...) -> bigint", count_aggregate,
              "Counts values that are not NULL. With DISTINCT, it takes several.",
              "count(DISTINCT x)", "2"),
    AGGREGATE("sum", "(integer) -> bigint", integer_total, "Adds up integers.", "sum(x)", "5"),
    AGGREGATE("sum", "(decimal) -> decimal", decimal_total,
              "Adds up decimals, with ten more digits.", "sum(x * 0.5)", "2.5",
              .prepare = prepare_decimal_total),
    AGGREGATE("sum", "(double) -> double", real_total, "Adds up doubles in the order of the input.",
              "sum(x / 2)", "2.5"),
    AGGREGATE("avg", "(integer) -> double", integer_total, "The mean of integers.",
              "avg(DISTINCT x)", "1.5", .variant = TOTAL_AVERAGE),
    AGGREGATE("avg", "(decimal) -> decimal", decimal_total,
              "The mean of decimals, with four more places.", "avg(x * 0.5)", "0.83333",
              .variant = TOTAL_AVERAGE, .prepare = prepare_decimal_total),
    AGGREGATE("avg", "(double) -> double", real_total, "The mean of doubles.", "avg(x * 3e0)",
              "5.0", .variant = TOTAL_AVERAGE),
    AGGREGATE("min", "(T) -> T", extreme_aggregate, "The least value.", "min(x)", "1",
              .variant = EXTREME_LEAST),
    AGGREGATE("max", "(T) -> T", extreme_aggregate, "The greatest value.", "max(x)", "2",
              .variant = EXTREME_GREATEST),
    AGGREGATE("collect_list", "(T) -> array<T>", list_aggregate,
              "The values that are not NULL, in the order of the input.", "collect_list(x)",
              "[2,1,2]"),
    AGGREGATE("collect_set", "(T) -> array<T>", set_aggregate,
              "The different values that are not NULL, in the order of their first rows.",
              "collect_set(x)", "[2,1]"),
};

const FunctionFamily aggregate_functions = {"Aggregates", functions, COUNT_OF(functions)};
