/* logic.c: three-valued logic, and choosing between values. */
#include "engine/functions/kernel.h"
#include "storage/remote/namenodes.h"

KERNEL(kernel_not, flags, !FLAG_ARG(0))

static bool kernel_is_null(const Call *call, Vector *out)
{
    const bool *nulls = call->args[0].nulls;
    bool negated = VARIANT;
    memset(out->flags, negated, call->rows);
    if (nulls)
        EACH_ROW
            out->flags[row] = nulls[row] != negated;
    return true;
}

enum { WANTS_TRUE = 1, NEGATED = 2 };

KERNEL(kernel_is_flag, flags,
       (!vector_is_null(&call->args[0], row) && FLAG_ARG(0) == (VARIANT & WANTS_TRUE)) !=
           (VARIANT >= NEGATED))

static bool kernel_nvl2(const Call *call, Vector *out)
{
    EACH_ROW
        result_set(call, out, row, VALUE_ARG(vector_is_null(&call->args[0], row) ? 2 : 1));
    return true;
}

static bool prepare_nullif(BoundFunction *bound, Arena *arena, Error *err)
{
    const BoundFunction *equal;
    if (!function_bind(function_find(STR("=")), bound->given, 2, bound->runtime, arena, &equal,
                       err))
        return bound_misfit(bound, err);
    bound->prepared = equal;
    return prepare_same_type(bound, arena, err);
}

static bool kernel_nullif(const Call *call, Vector *out)
{
    Vector equal;
    TRY(function_call(call->bound->prepared, call->args, call->rows, call->arena, &equal,
                      call->err));
    memcpy(out->slots, call->args[0].slots, call->rows * layout_width(vector_layout(out)));
    result_merge_nulls(call, out, &call->args[0]);
    EACH_ROW
        if (equal.flags[row] && !vector_is_null(&equal, row))
            result_set_null(call, out, row);
    return true;
}

static bool kernel_assert(const Call *call, Vector *out)
{
    EACH_ROW {
        if (vector_is_null(&call->args[0], row) || !FLAG_ARG(0))
            return fail(call->err, ERROR_DATA, "the condition of assert_true is not true");
        result_set_null(call, out, row);
    }
    return true;
}

static bool prepare_typeof(BoundFunction *bound, Arena *arena, UNUSED Error *err)
{
    SCOPED_BUFFER name = {0};
    type_append_name(bound->args[0].type, &name);
    bound->prepared = arena_cstr(arena, buffer_str(&name));
    return true;
}

static bool prepare_user(BoundFunction *bound, Arena *arena, UNUSED Error *err)
{
    bound->prepared = arena_strdup(arena, hadoop_user(arena)); /* The environment has no slack. */
    return true;
}

KERNEL(kernel_prepared_text, texts, str_of(call->bound->prepared))

/* clang-format off */
static const Function functions[] = {
    {"and", "(boolean, boolean...) -> boolean", NULL, NULL_CUSTOM,
     "False if any operand is false, and otherwise NULL if any is NULL.",
     {"false AND NULL", "false"}, .kind = FUNCTION_LAZY},
    {"or", "(boolean, boolean...) -> boolean", NULL, NULL_CUSTOM,
     "True if any operand is true, and otherwise NULL if any is NULL.",
     {"true OR NULL", "true"}, .kind = FUNCTION_LAZY},
    {"not", "(boolean) -> boolean", kernel_not, NULL_IF_ANY,
     "The opposite.", {"NOT 1 = 2", "true"}, .aliases = "!"},
    {"if", "(boolean, T, T) -> T", NULL, NULL_CUSTOM,
     "The second argument if the first is true, and otherwise the third.",
     {"if(NULL, 'a', 'b')", "b"}, .kind = FUNCTION_LAZY},
    {"coalesce", "(T...) -> T", NULL, NULL_CUSTOM,
     "The first argument that is not NULL.",
     {"coalesce(NULL, 7, 8)", "7"}, .aliases = "nvl", .kind = FUNCTION_LAZY},
    {"nvl2", "(any, T, T) -> T", kernel_nvl2, NULL_CUSTOM,
     "The second argument unless the first is NULL, and then the third.",
     {"nvl2(NULL, 1, 2)", "2"}},
    {"nullif", "(any, any) -> any", kernel_nullif, NULL_CUSTOM,
     "NULL if the two are equal, and otherwise the first.",
     {"nullif('n/a', 'n/a')", "NULL"}, prepare_nullif},
    {"isnull", "(any) -> boolean", kernel_is_null, NULL_CUSTOM,
     "`x IS NULL`.", {"isnull(NULL)", "true"}, .flags = FUNCTION_TAKES_PRINTED},
    {"isnotnull", "(any) -> boolean", kernel_is_null, NULL_CUSTOM,
     "`x IS NOT NULL`.", {"'' IS NOT NULL", "true"}, .flags = FUNCTION_TAKES_PRINTED, .variant = 1},
    {"istrue", "(boolean) -> boolean", kernel_is_flag, NULL_CUSTOM,
     "`x IS TRUE`; never NULL.", {"NULL IS TRUE", "false"}, .variant = WANTS_TRUE},
    {"isnottrue", "(boolean) -> boolean", kernel_is_flag, NULL_CUSTOM,
     "`x IS NOT TRUE`; never NULL.", {"NULL IS NOT TRUE", "true"}, .variant = WANTS_TRUE | NEGATED},
    {"isfalse", "(boolean) -> boolean", kernel_is_flag, NULL_CUSTOM,
     "`x IS FALSE`; never NULL.", {"false IS FALSE", "true"}},
    {"isnotfalse", "(boolean) -> boolean", kernel_is_flag, NULL_CUSTOM,
     "`x IS NOT FALSE`; never NULL.", {"false IS NOT FALSE", "false"}, .variant = NEGATED},
    {"assert_true", "(boolean) -> boolean", kernel_assert, NULL_CUSTOM,
     "Stops the run unless the condition is true; gives NULL.",
     {"assert_true(1 < 2)", "NULL"}, .flags = FUNCTION_CAN_FAIL},
    {"typeof", "(any) -> string", kernel_prepared_text, NULL_CUSTOM,
     "The name of the argument's type.", {"typeof(1.25 * 10)", "decimal(6,2)"}, prepare_typeof,
     .flags = FUNCTION_TAKES_PRINTED},
    {"current_database", "() -> string", NULL, NULL_CUSTOM,
     "The database that USE chose.", {"current_database()", "default"}, .kind = FUNCTION_LAZY,
     .aliases = "current_schema"},
    {"current_user", "() -> string", kernel_prepared_text, NULL_IF_ANY,
     "`$HADOOP_USER_NAME`, or else the account that runs hivefeed.",
     {"length(current_user()) > 0", "true"}, prepare_user, .aliases = "logged_in_user"},
};
/* clang-format on */

FAMILY(logic_functions, "Logic and NULL");
