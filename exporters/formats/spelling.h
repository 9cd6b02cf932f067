/* spelling.h: whether a name in a file or a record was meant for a column. */
#pragma once

#include "base/str.h"

static inline bool is_name_character(char c)
{
    return ascii_is_letter(c) || ascii_is_digit(c) || (c & 0x80);
}

/* Whether two names differ at most in letter case, punctuation and spaces. */
bool names_are_alike(Str a, Str b);
