#include "engine/operators/lane.h"

#include "base/limits.h"

#define FIRST_CAPACITY MIB

typedef struct LaneEntry {
    uint64_t word, offset;
} LaneEntry;

void lane_free(Lane *lane)
{
    region_free(&lane->records);
    region_free(&lane->entries);
    key_table_free(&lane->groups);
    buffer_free(&lane->cutoff);
}

size_t lane_entry_count(const Lane *lane)
{
    return lane->entries.size / sizeof(LaneEntry);
}

static ALWAYS_INLINE const Record *record_at(const Lane *lane, size_t offset)
{
    return (const Record *)(lane->records.data + offset);
}

static ALWAYS_INLINE void add_entry(Lane *lane, size_t offset)
{
    *(LaneEntry *)region_extend(&lane->entries, sizeof(LaneEntry)) =
        (LaneEntry){key_word(record_at(lane, offset)->key), offset};
}

void lane_resolve(const Lane *lane, SortEntry *out)
{
    for (size_t i = 0, count = lane_entry_count(lane); i < count; i++) {
        LaneEntry entry;
        memcpy(&entry, lane->entries.data + i * sizeof entry, sizeof entry);
        out[i] = (SortEntry){entry.word, record_at(lane, entry.offset)};
    }
}

void lane_unstretch(Lane *lane)
{
    if (!lane->stretched)
        return;
    lane->stretched = false;
    lane->entries.size = 0;
    for (size_t offset = 0; offset < lane->records.size;) {
        size_t rows = *(const StretchWord *)(lane->records.data + offset);
        for (offset += stretch_header_size(rows); rows; rows--) {
            add_entry(lane, offset);
            offset += record_at(lane, offset)->size;
        }
    }
}

const SortEntry *lane_take_sorted(Lane *lane)
{
    lane_unstretch(lane);
    SCOPED_REGION spare = {0};
    SortEntry *entries = (SortEntry *)lane->entries.data;
    lane_resolve(lane, entries);
    radix_sort(entries, region_reserve(&spare, lane->entries.size), lane->rows);
    lane->records.size = lane->entries.size = lane->rows = 0;
    return entries;
}

void lane_trim(Lane *lane, size_t top)
{
    const SortEntry *entries = lane_take_sorted(lane);
    SCOPED_BUFFER kept = {0};
    for (size_t i = 0; i < top; i++)
        buffer_append(&kept, record_bytes(entries[i].record));
    lane->cutoff.size = 0;
    buffer_append(&lane->cutoff, record_order(entries[top - 1].record));
    memcpy(lane->records.data, buffer_str(&kept).data, kept.size);
    for (; lane->rows < top; lane->rows++) {
        add_entry(lane, lane->records.size);
        lane->records.size += record_at(lane, lane->records.size)->size;
    }
}

/* Sorting needs a second array of entries. */
static ALWAYS_INLINE bool has_room(const Lane *lane, size_t bytes)
{
    return lane->records.size + 2 * sizeof(LaneEntry) * lane->rows + bytes <= lane->budget;
}

static ALWAYS_INLINE char *reserve(Lane *lane, size_t bytes)
{
    /* Once it is plainly not small, growing in one step spares moving its huge pages. */
    if (UNLIKELY(lane->records.size + bytes > lane->records.capacity) &&
        lane->records.size > FIRST_CAPACITY)
        region_grow(&lane->records, MAX(MIN(lane->budget, GIB), bytes));
    return region_reserve(&lane->records, bytes);
}

static ALWAYS_INLINE void weigh(Weights *weights, size_t weight)
{
    weights->rows++;
    weights->total += weight;
    if (UNLIKELY(weight > HEAVY_ROW)) {
        weights->of_heavy_rows += weight;
        weights->heaviest = MAX(weights->heaviest, weight);
    }
}

static ALWAYS_INLINE Str key_or_none(const Str *keys, size_t row)
{
    return keys ? keys[row] : STR_EMPTY;
}

static ALWAYS_INLINE size_t key_size_of(const SortRows *rows, size_t row)
{
    return key_or_none(rows->groups, row).size + rows->tag.size +
           key_or_none(rows->orders, row).size + SEQUENCE_BYTES;
}

static ALWAYS_INLINE size_t bound_of(const Arrival *arrival, size_t row)
{
    return sizeof(Record) + key_size_of(&arrival->rows, row) + arrival->fields.bounds[row];
}

static ALWAYS_INLINE size_t weight_of(const Arrival *arrival, size_t row)
{
    return key_size_of(&arrival->rows, row) + arrival->fields.weights[row];
}

/* Returns its size. */
static ALWAYS_INLINE size_t write_record(char *start, const Arrival *arrival, size_t row,
                                         uint64_t sequence)
{
    const SortRows *rows = &arrival->rows;
    Record *record = (Record *)start;
    Str group = key_or_none(rows->groups, row), order = key_or_none(rows->orders, row);
    char *out = copy_loosely(record->key, group);
    out = copy_loosely(rows->tag.size ? copy_loosely(out, rows->tag) : out, order);
    key_word_store(out, sequence + row);
    out += SEQUENCE_BYTES;
    size_t size = (size_t)(fields_write(&arrival->fields, row, out) - start);
    record->size = (uint32_t)size;
    record->group_size = (uint32_t)group.size;
    record->key_size = (uint32_t)(out - record->key);
    return size;
}

bool lane_add(Lane *lane, Arrival *shared, Error *err)
{
    lane_unstretch(lane);
    const Arrival arrival = *shared; /* A copy, which the stores cannot be thought to change. */
    size_t row = arrival.taken;
    for (size_t count = arrival.rows.batch->rows; row < count; row++) {
        size_t bound = bound_of(&arrival, row);
        bool may_be_kept = !lane->cutoff.size || str_compare(key_or_none(arrival.rows.orders, row),
                                                             buffer_str(&lane->cutoff)) < 0;
        if (may_be_kept) {
            if (UNLIKELY(bound > LIMIT_ROW_BYTES))
                return fail(err, ERROR_DATA, "cannot hold a row of more than %zu MiB",
                            LIMIT_ROW_BYTES / MIB);
            if (UNLIKELY(!has_room(lane, bound)) && lane->rows)
                break;
            size_t size = write_record(reserve(lane, bound), &arrival, row, lane->sequence);
            add_entry(lane, lane->records.size);
            lane->records.size += size;
            lane->rows++;
        }
        weigh(&lane->weights, weight_of(&arrival, row));
    }
    shared->taken = row;
    return true;
}

static void write_stretch(Lane *lane, const Arrival *shared, Selection rows)
{
    const Arrival arrival = *shared;
    Weights weights = lane->weights;
    uint64_t sequence = lane->sequence;
    size_t offset = lane->records.size + stretch_header_size(rows.count);
    char *first = lane->records.data + offset, *end = first;
    for (size_t i = 0; i < rows.count; i++) {
        weigh(&weights, weight_of(&arrival, rows.rows[i]));
        *stretch_word((Record *)first, i) = (uint32_t)(end - first);
        end += write_record(end, &arrival, rows.rows[i], sequence);
    }
    *stretch_word((Record *)first, 0) = (uint32_t)rows.count;
    *stretch_word((Record *)first, rows.count) = (uint32_t)rows.count;
    add_entry(lane, offset);
    lane->weights = weights;
    lane->records.size = (size_t)(end - lane->records.data);
    lane->rows += rows.count;
}

bool lane_add_stretches(Lane *lane, const Arrival *arrival, Arena *scratch)
{
    size_t count = arrival->rows.batch->rows;
    StretchRows stretches;
    TRY(lane->stretched && stretches_find(arrival->rows.groups, arrival->rows.orders, count,
                                          &lane->groups, scratch, &stretches));
    size_t bound = (count + stretches.count) * sizeof(StretchWord);
    for (size_t row = 0; row < count; row++)
        bound += bound_of(arrival, row);
    TRY(bound <= LIMIT_ROW_BYTES && has_room(lane, bound + 2 * sizeof(LaneEntry) * count));
    reserve(lane, bound);
    for (size_t i = 0; i < stretches.count; i++)
        write_stretch(lane, arrival, stretches.items[i]);
    return true;
}
