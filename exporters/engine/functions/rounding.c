/* rounding.c: round, floor and their kin. A double rounds by the digits that it prints as. */
#include "engine/functions/rounding.h"

#include <math.h>

#include "engine/functions/kernel.h"
#include "values/digits.h"
#include "values/real.h"

#define MOST_PLACES 400 /* Past any double's digits, either way. */
#define CAST_PLACES 18
#define SMALLEST_ROUNDED_PLACE 9

static double round_printed(double value, int places, Rounding rounding)
{
    if (!isfinite(value))
        return value;
    RealDigits printed = real_digits(value, TYPE_DOUBLE);
    if (printed.exponent >= -places)
        return value + 0.0;
    Int128 kept = decimal_drop_digits(printed.digits, -places - printed.exponent, rounding);
    return copysign(real_from_digits((uint64_t)kept, -places, TYPE_DOUBLE), value) + 0.0;
}

double real_round(double value, int places, Rounding rounding)
{
    int64_t digits;
    if (rounding == ROUND_TOWARD_ZERO) { /* Hive cuts the binary value, so 0.29 becomes 0.28. */
        double power = pow(10, abs(places)), scaled = places < 0 ? value / power : value * power;
        if (fabs(scaled) < 0x1p63 && isfinite(power))
            return (places < 0 ? trunc(scaled) * power : trunc(scaled) / power) + 0.0;
    }
    if (rounding <= ROUND_HALF_EVEN && real_scale_quickly(value, places, &digits))
        return (double)digits / (double)(int64_t)powers_of_ten[places];
    return round_printed(value, places, rounding);
}

static int clamp_places(int64_t places)
{
    return (int)MAX(MIN(places, MOST_PLACES), -MOST_PLACES);
}

/* At the given places, but held at `scale`. */
static bool round_exactly(Decimal value, int places, Rounding rounding, int scale, Int128 *out)
{
    if (places < value.scale)
        value =
            (Decimal){decimal_drop_digits(value.digits, value.scale - places, rounding), places};
    *out = value.digits;
    return value.scale == scale || decimal_rescale(value, scale, out);
}

static bool kernel_round(const Call *call, Vector *out)
{
    const Type *type = out->type;
    Rounding rounding = VARIANT;
    EACH_PRESENT_ROW {
        int places = call->arg_count > 1 ? clamp_places(BIGINT_ARG(1)) : 0;
        Int128 digits;
        if (type->kind >= TYPE_FLOAT) {
            double rounded = real_round(REAL_ARG(0), places, rounding);
            out->reals[row] = type->kind == TYPE_FLOAT ? (float)rounded : rounded;
        } else if (type->kind == TYPE_DECIMAL) {
            Decimal value = {WIDE_ARG(0), call->args[0].type->scale};
            if (!round_exactly(value, places, rounding, type->scale, &out->wides[row]) ||
                !decimal_fits(out->wides[row], type->precision))
                TRY(result_overflows(call, out, row));
        } else {
            bool fits = round_exactly((Decimal){BIGINT_ARG(0), 0}, places, rounding, 0, &digits);
            out->integers[row] = integer_wrap((int64_t)digits, type->kind);
            TRY((fits && integer_fits(digits, type->kind)) || call_overflows(call, row));
        }
    }
    return true;
}

static bool prepare_round(BoundFunction *bound, Arena *arena, UNUSED Error *err)
{
    const Type *type =
        type_is_number(bound->given[0].type) ? bound->given[0].type : type_of(TYPE_DOUBLE);
    bound->result = bound->args[0].type = type;
    const Value *given = bound_constant(bound, 1);
    if (type->kind != TYPE_DECIMAL || (bound->arg_count > 1 && !given))
        return true;
    int places = given ? clamp_places(given->integer) : 0;
    int scale = MAX(MIN(places, DECIMAL_MAX_PRECISION), 0);
    int whole = type->precision - type->scale +
                (places < type->scale && bound->function->variant != ROUND_TOWARD_ZERO);
    bound->result = type_decimal(arena, MAX(MIN(whole + scale, DECIMAL_MAX_PRECISION), 1), scale);
    return true;
}

static bool kernel_whole_real(const Call *call, Vector *out)
{
    bool up = VARIANT == ROUND_CEILING;
    EACH_ROW {
        double value = REAL_ARG(0);
        if (LIKELY(value >= -0x1p63 && value < 0x1p63)) {
            int64_t whole = (int64_t)value;
            out->integers[row] =
                up ? whole + ((double)whole < value) : whole - ((double)whole > value);
        } else if (!vector_is_null(out, row)) {
            TRY(call_overflows(call, row));
            out->integers[row] = isnan(value) ? 0 : value < 0 ? INT64_MIN : INT64_MAX;
        }
    }
    return true;
}

static bool prepare_whole(BoundFunction *bound, Arena *arena, UNUSED Error *err)
{
    const Type *type = bound->given[0].type;
    bound->result = type_of(TYPE_BIGINT);
    if (type_is_exact(type)) {
        bound->args[0].type = type;
        bound->kernel = kernel_round;
    }
    if (type->kind == TYPE_DECIMAL)
        bound->result =
            type_decimal(arena, MIN(type->precision - type->scale + 1, DECIMAL_MAX_PRECISION), 0);
    return true;
}

/* Hive casts by way of DECIMAL(38,18), which shows in the last digits of a quotient. So does this,
 * except for a number so small that little or nothing of it would be left. */
static double cast_to_double(Decimal value)
{
    if (value.scale > CAST_PLACES) {
        Int128 kept = decimal_drop_digits(value.digits, value.scale - CAST_PLACES, ROUND_HALF_UP);
        if (!decimal_fits(kept, CAST_PLACES - SMALLEST_ROUNDED_PLACE))
            value = (Decimal){kept, CAST_PLACES};
    }
    return decimal_to_double(value);
}

KERNEL(kernel_cast_double, reals, cast_to_double((Decimal){WIDE_ARG(0), call->args[0].type->scale}))

/* clang-format off */
static const Function functions[] = {
    {"round", "(double[, int]) -> number", kernel_round, NULL_IF_ANY,
     "Rounds to so many decimals, by default none; a half goes away from zero.",
     {"round(1.005e0, 2)", "1.01"}, prepare_round,
     .flags = FUNCTION_CAN_FAIL, .variant = ROUND_HALF_UP},
    {"bround", "(double[, int]) -> number", kernel_round, NULL_IF_ANY,
     "The same, but a half goes to the even digit.", {"bround(2.5)", "2"}, prepare_round,
     .flags = FUNCTION_CAN_FAIL, .variant = ROUND_HALF_EVEN},
    {"trunc", "(number[, int]) -> number", kernel_round, NULL_IF_ANY,
     "Drops the digits after so many decimals.", {"trunc(-1.99e0, 1)", "-1.9"}, prepare_round,
     .variant = ROUND_TOWARD_ZERO},
    {"floor", "(double) -> number", kernel_whole_real, NULL_IF_ANY,
     "Rounds down, to a BIGINT or a whole DECIMAL.", {"floor(-1.5)", "-2"}, prepare_whole,
     .flags = FUNCTION_CAN_FAIL, .variant = ROUND_FLOOR},
    {"ceil", "(double) -> number", kernel_whole_real, NULL_IF_ANY,
     "Rounds up, to a BIGINT or a whole DECIMAL.", {"ceil(1.2e0)", "2"}, prepare_whole, "ceiling",
     FUNCTION_CAN_FAIL, .variant = ROUND_CEILING},
    {"cast_double", "(decimal) -> double", kernel_cast_double, NULL_IF_ANY,
     "What `CAST(decimal AS DOUBLE)` calls. Rounds to 18 places first, unless it is below 1e-9.",
     {"CAST(1 / CAST(3000 AS DECIMAL(18,2)) AS DOUBLE)", "3.33333333333333E-4"}},
};
/* clang-format on */

FAMILY(rounding_functions, "Rounding");
