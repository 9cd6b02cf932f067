/* lane.h: the records that one worker has added to a Sorter, and has not yet spilled. */
#pragma once

#include "engine/operators/radix.h"
#include "engine/operators/sorter.h"
#include "engine/operators/stretches.h"

#define HEAVY_ROW (4 * KIB)

typedef struct Weights {
    uint64_t rows, total, heaviest, of_heavy_rows;
} Weights;

typedef struct Lane {
    size_t budget, rows;
    Region records;
    Region entries; /* Until they are sorted they hold offsets, as `records` moves. */
    bool stretched; /* It has an entry for each stretch, and not for each record. */
    KeyTable groups;
    uint64_t sequence; /* Of the first row of the next batch. */
    Weights weights;
    Buffer cutoff; /* For a top without groups: a row with a greater key cannot be in it. */
    char apart[CACHE_LINE]; /* Keeps workers off each other's cache lines. */
} Lane;

void lane_free(Lane *lane);

/* A batch on its way in. */
typedef struct Arrival {
    SortRows rows;
    Fields fields;
    size_t taken;
} Arrival;

/* Takes all the rows or, if they are not in order or do not fit, none. */
bool lane_add_stretches(Lane *lane, const Arrival *arrival, Arena *scratch);
/* Takes rows from arrival->taken on, and stops at one for which the lane must first be emptied. */
MUST_USE bool lane_add(Lane *lane, Arrival *arrival, Error *err);

void lane_unstretch(Lane *lane); /* For good. */

size_t lane_entry_count(const Lane *lane);
void lane_resolve(const Lane *lane, SortEntry *out); /* `out` may be the lane's own entries. */
/* Sorts its records and leaves it empty. They last until more are added. */
const SortEntry *lane_take_sorted(Lane *lane);
void lane_trim(Lane *lane, size_t top); /* Keeps its first rows, and learns the key to beat. */
