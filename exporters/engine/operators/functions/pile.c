#include "engine/operators/functions/pile.h"
#include "base/type.h"

#define SMALLEST_LAYER 6
#define LARGEST_LAYER 2048
#define INSERTION_LIMIT 20

struct PileLayer {
    PileLayer *older;
    size_t before; /* How many words the older ones hold. */
    uint64_t words[];
};

size_t pile_count(const Pile *pile)
{
    return pile->newest ? pile->room - (size_t)(pile->end - pile->next) : 0;
}

void pile_grow(Pile *pile, Arena *arena)
{
    size_t count = pile_count(pile), room = MIN(MAX(3 * count, SMALLEST_LAYER), LARGEST_LAYER);
    PileLayer *layer = arena_alloc(arena, 1, sizeof *layer + room * sizeof *layer->words);
    *layer = (PileLayer){pile->newest, count};
    *pile = (Pile){layer, layer->words, layer->words + room, count + room};
}

/* Each word sinks all the way, since a branch on where it stops would cost more. */
static void sort_few(uint64_t *words, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        uint64_t word = words[i];
        for (size_t at = i; at > 0; at--) {
            uint64_t before = words[at - 1];
            words[at] = MAX(before, word);
            word = MIN(before, word);
        }
        words[0] = word;
    }
}

static void level(uint64_t *words, size_t count)
{
    uint64_t greatest = 0;
    for (size_t i = 0; i < count; i++)
        greatest = MAX(greatest, words[i]);
    for (size_t i = 0; i < count; i++)
        words[i] = greatest;
}

/* The middle of three, from places that no order of the input can fall in step with. */
static uint64_t choose_pivot(const uint64_t *words, size_t count)
{
    uint64_t tried[3], place = count;
    for (size_t i = 0; i < COUNT_OF(tried); i++) {
        place = (place ^ place >> 29) * UINT64_C(0x9E3779B97F4A7C15);
        tried[i] = words[(size_t)((UInt128)place * count >> 64)];
    }
    return MAX(MIN(tried[0], tried[1]), MIN(MAX(tried[0], tried[1]), tried[2]));
}

/* Moves the words below `bound` to the start, with no branch on them, and counts them. */
static size_t partition(uint64_t *words, size_t count, uint64_t bound)
{
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t word = words[i];
        words[i] = words[below];
        words[below] = word;
        below += word < bound;
    }
    return below;
}

static void sort_span(uint64_t *words, size_t first, size_t end, WantedRanks wanted)
{
    while (end - first > INSERTION_LIMIT) {
        if (!wanted.includes(wanted.context, first, end - 1)) {
            level(words + first, end - first);
            return;
        }
        uint64_t pivot = choose_pivot(words + first, end - first);
        size_t middle = first + partition(words + first, end - first, pivot);
        if (middle == first) { /* The pivot is the least, so its equals are done. */
            first += pivot == UINT64_MAX ? end - first
                                         : partition(words + first, end - first, pivot + 1);
        } else if (middle - first < end - middle) {
            sort_span(words, first, middle, wanted);
            first = middle;
        } else {
            sort_span(words, middle, end, wanted);
            end = middle;
        }
    }
    sort_few(words + first, end - first);
}

uint64_t *pile_sort(const Pile *pile, WantedRanks wanted, Arena *arena)
{
    size_t count = pile_count(pile), end = count;
    uint64_t *words = ARENA_UNINIT(arena, uint64_t, count);
    for (const PileLayer *layer = pile->newest; layer; end = layer->before, layer = layer->older)
        memcpy(words + layer->before, layer->words, (end - layer->before) * sizeof *words);
    sort_span(words, 0, count, wanted);
    return words;
}
