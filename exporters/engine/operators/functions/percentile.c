/* Exact percentiles, from how often each different value came. */
#include <math.h>

#include "engine/functions/cast.h"
#include "engine/operators/functions/aggregate.h"
#include "engine/operators/functions/pile.h"
#include "engine/operators/keys.h"

#define LEAST_TO_THIN 512

typedef struct Bin {
    double value;
    uint64_t count;
} Bin;

typedef struct Histogram {
    ARRAY(Bin) bins;
    size_t settled; /* This many at the start are in order and all differ. */
    uint64_t total;
    uint64_t ascending; /* If not zero, the total of the rows that are added in ascending order. */
    bool is_sorted;
    union { /* The rows that were held, which join those. */
        Pile held;
        struct {
            const uint64_t *next, *end;
        } sorted;
    };
} Histogram;

static int compare_bins(const void *a, const void *b)
{
    return real_compare(((const Bin *)a)->value, ((const Bin *)b)->value);
}

static void insert_last(Bin *bins, size_t at)
{
    Bin bin = bins[at];
    for (; at > 0 && compare_bins(&bins[at - 1], &bin) > 0; at--)
        bins[at] = bins[at - 1];
    bins[at] = bin;
}

static void settle(Histogram *histogram)
{
    Bin *bins = histogram->bins.items;
    if (histogram->settled == histogram->bins.count)
        return;
    if (histogram->settled + 1 == histogram->bins.count) /* As for each row of a running frame. */
        insert_last(bins, histogram->settled);
    else
        qsort(bins, histogram->bins.count, sizeof *bins, compare_bins);
    size_t last = 0;
    for (size_t i = 1; i < histogram->bins.count; i++) {
        if (compare_bins(&bins[last], &bins[i]) == 0)
            bins[last].count += bins[i].count;
        else
            bins[++last] = bins[i];
    }
    histogram->settled = histogram->bins.count = last + 1;
}

static void add_bin(Histogram *histogram, Bin bin, Arena *arena)
{
    ARRAY_PUSH(arena, &histogram->bins, bin);
    histogram->total += bin.count;
    if (histogram->bins.count >= 2 * MAX(histogram->settled, LEAST_TO_THIN))
        settle(histogram);
}

/* Whether the rows from `first` to `last` lie clear of all that a result will look at. */
static bool is_unwanted(const List *fractions, uint64_t total, uint64_t first, uint64_t last)
{
    for (size_t i = 0; i < fractions->count; i++) {
        double wanted = fractions->items[i].real * (double)total;
        if ((double)first <= wanted + 2 && (double)last >= wanted - 2)
            return false;
    }
    return true;
}

/* Once a greater value comes, the last two bins become one unless either is wanted. */
static void add_ascending(Histogram *histogram, Bin bin, const List *fractions, Arena *arena)
{
    size_t count = histogram->bins.count;
    Bin *bins = histogram->bins.items;
    if (count && real_compare(bins[count - 1].value, bin.value) == 0) {
        bins[count - 1].count += bin.count;
    } else {
        uint64_t rows = count >= 2 ? bins[count - 2].count + bins[count - 1].count : 0;
        if (rows &&
            is_unwanted(fractions, histogram->ascending, histogram->total - rows, histogram->total))
            bins[--histogram->bins.count - 1] = (Bin){bins[count - 1].value, rows};
        ARRAY_PUSH(arena, &histogram->bins, bin);
    }
    histogram->total += bin.count;
    histogram->settled = histogram->bins.count;
}

typedef struct Wanted {
    const List *fractions;
    uint64_t total, unheld;
} Wanted;

/* Any number of the rows that were not held may come before these. */
static bool includes_held(const void *context, uint64_t first, uint64_t last)
{
    const Wanted *wanted = context;
    return !is_unwanted(wanted->fractions, wanted->total, first, last + wanted->unheld + 1);
}

static void sort_held(Histogram *histogram, const List *fractions, Arena *arena)
{
    size_t count = pile_count(&histogram->held);
    Wanted wanted = {fractions, histogram->ascending + count, histogram->ascending};
    const uint64_t *words =
        pile_sort(&histogram->held, (WantedRanks){includes_held, &wanted}, arena);
    histogram->sorted.next = words;
    histogram->sorted.end = words + count;
    histogram->ascending = wanted.total;
    histogram->is_sorted = true;
}

/* Adds the held values up to that of this word. */
static void add_held(Histogram *histogram, uint64_t most, const List *fractions, Arena *arena)
{
    if (!histogram->is_sorted && pile_count(&histogram->held) == 0)
        return;
    if (!histogram->is_sorted)
        sort_held(histogram, fractions, arena);
    const uint64_t *next = histogram->sorted.next, *end = histogram->sorted.end;
    while (next != end && *next <= most) {
        const uint64_t *first = next++;
        while (next != end && *next == *first)
            next++;
        add_ascending(histogram, (Bin){real_of_word(*first), (uint64_t)(next - first)}, fractions,
                      arena);
    }
    histogram->sorted.next = next;
}

static void percentile_step(const Update *update, void *state, size_t row)
{
    Bin bin = {real_in_one_form(update->args->reals[row]), 1};
    if (((Histogram *)state)->ascending) {
        add_held(state, word_of_real(bin.value), update->bound->prepared, update->arena);
        add_ascending(state, bin, update->bound->prepared, update->arena);
    } else {
        add_bin(state, bin, update->arena);
    }
}

static void hold_step(const Update *update, void *state, size_t row)
{
    pile_add(&((Histogram *)state)->held, word_of_real(real_in_one_form(update->args->reals[row])),
             update->arena);
}

static void percentile_hold(const Update *update)
{
    update_each(update, hold_step);
}

static void preview_step(UNUSED const Update *update, void *state, UNUSED size_t row)
{
    ((Histogram *)state)->ascending++;
}

static void percentile_preview(const Update *update)
{
    update_each(update, preview_step);
}

static void percentile_update(const Update *update)
{
    update_each(update, percentile_step);
}

static void percentile_merge(UNUSED const BoundFunction *bound, void *into, const void *from,
                             Arena *arena)
{
    const Histogram *other = from;
    for (size_t i = 0; i < other->bins.count; i++)
        add_bin(into, other->bins.items[i], arena);
}

/* The first bin with which the rows so far reach `rows`, and how many come before it. */
static const Bin *bin_reaching(const Histogram *histogram, double rows, double *before)
{
    const Bin *bin = histogram->bins.items, *last = bin + histogram->bins.count - 1;
    for (*before = 0; bin < last && *before + (double)bin->count < rows; bin++)
        *before += (double)bin->count;
    return bin;
}

/* Each formula has its terms in Hive's order, so that it rounds alike. */
static double percentile_of(const Histogram *histogram, double fraction, int variant)
{
    double total = (double)histogram->total, before;
    if (variant != PERCENTILE_HISTOGRAM) {
        double position = (total - 1) * fraction, below = floor(position), above = ceil(position);
        double low = bin_reaching(histogram, below + 1, &before)->value;
        double high = bin_reaching(histogram, above + 1, &before)->value;
        return low == high || variant == PERCENTILE_DISCRETE
                   ? high
                   : (above - position) * low + (position - below) * high;
    }
    const Bin *bin = bin_reaching(histogram, fraction * total, &before);
    if (bin == histogram->bins.items)
        return bin->value;
    return bin[-1].value +
           (fraction * total - before) * (bin->value - bin[-1].value) / (double)bin->count;
}

static bool percentile_result(const Finish *finish, void *state, Value *out)
{
    Histogram *histogram = state;
    const List *fractions = finish->bound->prepared;
    add_held(histogram, UINT64_MAX, fractions, finish->arena);
    if (histogram->total == 0)
        return true;
    settle(histogram);
    Value *results = ARENA_ARRAY(finish->arena, Value, fractions->count);
    for (size_t i = 0; i < fractions->count; i++)
        results[i].real =
            percentile_of(histogram, fractions->items[i].real, finish->bound->function->variant);
    bool several = finish->bound->result->kind == TYPE_ARRAY;
    *out = several ? (Value){.list = {results, fractions->count}} : *results;
    return true;
}

const Aggregate percentile_aggregate = {sizeof(Histogram), percentile_update, percentile_merge,
                                        percentile_result, percentile_hold,   percentile_preview,
                                        .collects = true};

static bool fail_fraction(const BoundFunction *bound, Error *err)
{
    return fail(err, ERROR_USAGE,
                "the second argument of \"%s\" must be a constant from 0 to 1, or an array of them",
                bound->function->name);
}

bool prepare_percentile(BoundFunction *bound, Arena *arena, Error *err)
{
    const Argument *given = &bound->args[1];
    bool several = given->type->kind == TYPE_ARRAY;
    const Type *type = several ? given->type->fields->type : given->type;
    if (!given->constant || given->constant->is_null || !type_is_number(type))
        return fail_fraction(bound, err);
    List list = several ? given->constant->list : (List){given->constant, 1};
    const Type *real = type_of(TYPE_DOUBLE);
    Value *fractions = ARENA_ARRAY(arena, Value, list.count);
    for (size_t i = 0; i < list.count; i++) {
        fractions[i] = value_cast(type, list.items[i], real, NULL, arena);
        if (fractions[i].is_null || !(fractions[i].real >= 0 && fractions[i].real <= 1))
            return fail_fraction(bound, err);
    }
    List *prepared = ARENA_NEW(arena, List);
    *prepared = (List){fractions, list.count};
    bound->prepared = prepared;
    bound->result = several ? type_array(arena, real) : real;
    return true;
}
