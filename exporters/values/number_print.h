/* number_print.h: integer_print() and real_print() for a few rows of a column. Each writes their
 * texts end to end, with REAL_TEXT_MAX of room for each, and returns the end. */
#pragma once

#include "base/simd.h"
#include "base/str.h"

#define NUMBERS_AT_ONCE 64 /* At most. */

SIMD_DECLARE(char *, integers_print, (char *out, const int64_t *values, size_t count, Str *texts));
SIMD_DECLARE(char *, doubles_print, (char *out, const double *values, size_t count, Str *texts));
