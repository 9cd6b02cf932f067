/* survey.h: passes over a whole chunk of text, at the speed of the cache. All need STR_SLACK. */
#pragma once

#include "base/simd.h"
#include "base/str.h"

typedef struct Survey {
    size_t line_ends;
    bool ascii, has_cr;
} Survey;

SIMD_DECLARE(Survey, survey_text, (Str text));
SIMD_DECLARE(bool, is_utf8, (Str text));
/* LF, CRLF and a lone CR each end a line. */
SIMD_DECLARE(size_t, count_line_ends, (Str text));
/* The offset of the first LF or CR, or the text's size. */
SIMD_DECLARE(size_t, find_line_end, (Str text));

static inline bool is_line_break(char c)
{
    return c == '\n' || c == '\r';
}

/* Needs no slack. */
static inline bool holds_line_break(Str text)
{
    return str_contains(text, STR("\n")) || str_contains(text, STR("\r"));
}

/* Of the line break at `at`: 2 for CRLF, else 1. */
static inline size_t line_break_size(Str text, size_t at)
{
    return 1 + (text.data[at] == '\r' && at + 1 < text.size && text.data[at + 1] == '\n');
}

/* A line without the one line break that it ends in. */
static inline Str without_line_break(Str line)
{
    line.size -= line.size && line.data[line.size - 1] == '\n';
    line.size -= line.size && line.data[line.size - 1] == '\r';
    return line;
}
