/* sieve.h: a set of keys that all workers fill at once, within a budget. Which of two equal keys is
 * the new one depends on timing, so it suits only a result that ignores order. */
#pragma once

#include "engine/operators/key_table.h"

typedef struct Sieve Sieve;

Sieve *sieve_new(size_t threads, size_t budget);
void sieve_free(Sieve *sieve); /* Takes NULL. */

/* The other rows are repeats. */
typedef struct Sifted {
    Selection fresh;   /* Each is the only one of its key that is ever given here. */
    Selection unknown; /* There was no room for their keys, which are never fresh. */
} Sifted;

/* `keys` are by row. */
Sifted sieve_sift(Sieve *sieve, const Str *keys, size_t key_count, Selection rows, Arena *arena);
