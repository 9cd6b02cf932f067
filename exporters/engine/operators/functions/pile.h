/* pile.h: words in no order, eight bytes each, of which only some ranks will be looked at. Zeroed,
 * a Pile is empty. It may be moved. */
#pragma once

#include "base/arena.h"

typedef struct PileLayer PileLayer;

typedef struct Pile {
    PileLayer *newest;
    uint64_t *next, *end; /* What is free in that layer. */
    size_t room;          /* Of all its layers. */
} Pile;

void pile_grow(Pile *pile, Arena *arena);

static ALWAYS_INLINE void pile_add(Pile *pile, uint64_t word, Arena *arena)
{
    if (UNLIKELY(pile->next == pile->end))
        pile_grow(pile, arena);
    *pile->next++ = word;
}

size_t pile_count(const Pile *pile);

/* Whether any of the ranks from `first` to `last` matters. */
typedef struct WantedRanks {
    bool (*includes)(const void *context, uint64_t first, uint64_t last);
    const void *context;
} WantedRanks;

/* The words in ascending order, but a span that is not wanted may all read as its greatest. Equal
 * words are never parted by the edge of such a span. */
uint64_t *pile_sort(const Pile *pile, WantedRanks wanted, Arena *arena);
