#include "tables/hbase/page.h"

#include "base/limits.h"

#define KIND_PUT 4
#define KEY_FIXED_BYTES (2 + 1 + CELL_TAIL_BYTES)

void hbase_append_cell(const HbaseCell *cell, Buffer *out)
{
    size_t key_size = KEY_FIXED_BYTES + cell->key.size + cell->family.size + cell->qualifier.size;
    big_endian_append(out, CELL_SIZES_BYTES - 4 + key_size + cell->value.size, 4);
    big_endian_append(out, key_size, 4);
    big_endian_append(out, cell->value.size, 4);
    big_endian_append(out, cell->key.size, 2);
    buffer_append(out, cell->key);
    big_endian_append(out, cell->family.size, 1);
    buffer_append(out, cell->family);
    buffer_append(out, cell->qualifier);
    big_endian_append(out, (uint64_t)cell->time, 8);
    buffer_append_char(out, KIND_PUT);
    buffer_append(out, cell->value);
}

void page_append_rows(HbasePage *page, const HbasePage *from, size_t first, size_t count)
{
    size_t start = page_row_start(from, first), stop = page_row_start(from, first + count);
    size_t *ends = (size_t *)buffer_reserve(&page->ends, count * sizeof(size_t));
    for (size_t i = 0; i < count; i++)
        ends[i] = page->cells.size + page_row_start(from, first + i + 1) - start;
    page->ends.size += count * sizeof(size_t);
    buffer_append(&page->cells, str_slice(buffer_str(&from->cells), start, stop));
}

void page_clear(HbasePage *page)
{
    page->cells.size = page->ends.size = 0;
}

void page_free(HbasePage *page)
{
    buffer_free(&page->cells);
    buffer_free(&page->ends);
}

/* The size of the cell that `bytes` begin with, or 0 if its parts do not add up. */
static size_t checked_cell_size(Str bytes)
{
    if (bytes.size < CELL_SIZES_BYTES + KEY_FIXED_BYTES)
        return 0;
    uint64_t size = 4 + big_endian(bytes.data, 4), key_size = big_endian(bytes.data + 4, 4);
    Str key = hbase_row_key(bytes);
    bool fits = size <= bytes.size &&
                size == CELL_SIZES_BYTES + key_size + big_endian(bytes.data + 8, 4) &&
                KEY_FIXED_BYTES + key.size <= key_size &&
                KEY_FIXED_BYTES + key.size + (uint8_t)key.data[key.size] <= key_size;
    return fits && bytes.data[CELL_SIZES_BYTES + key_size - 1] == KIND_PUT ? size : 0;
}

/* A result is a row, or part of one. */
static bool take_result(Str *cells, uint32_t count, Str *result, Error *err)
{
    Str rest = *cells;
    for (uint32_t i = 0; i < count; i++) {
        size_t size = checked_cell_size(rest);
        if (!size || (i && !str_equal(hbase_row_key(rest), hbase_row_key(*cells))))
            return hbase_malformed(err, "a cell is cut short or out of place");
        rest = str_skip(rest, size);
    }
    *result = str_slice(*cells, 0, cells->size - rest.size);
    *cells = rest;
    return true;
}

static void add_row(HbasePage *page, Str row)
{
    buffer_append(&page->cells, row);
    page_end_row(page);
}

static void complete_partial(HbasePage *page, Buffer *partial)
{
    if (partial->size)
        add_row(page, buffer_str(partial));
    buffer_free(partial);
    *partial = (Buffer){0};
}

static bool add_result(HbasePage *page, Buffer *partial, Str result, bool may_go_on, Error *err)
{
    if (partial->size && !str_equal(hbase_row_key(buffer_str(partial)), hbase_row_key(result)))
        complete_partial(page, partial);
    if (!partial->size && !may_go_on) {
        add_row(page, result);
        return true;
    }
    if (partial->size + result.size > LIMIT_HBASE_ROW_BYTES) {
        fail(err, ERROR_DATA, "row \"%s\" is larger than %zu MiB",
             str_show(hbase_row_key(result)).text, LIMIT_HBASE_ROW_BYTES / MIB);
        return error_hint(err, "Map fewer of its cells, or leave it out by its key.");
    }
    buffer_append(partial, result);
    if (!may_go_on)
        complete_partial(page, partial);
    return true;
}

bool page_add_reply(HbasePage *page, Buffer *partial, const Pb__ScanReply *reply, Str cells,
                    bool *ended, Error *err)
{
    /* A server answers so for a scanner that it has closed. Only a stated end is an end. */
    if (reply->more && !(reply->has_more_in_region && reply->has_scanner))
        return fail(err, ERROR_TRANSIENT, "HBase closed the scanner before the region's end");
    if (reply->n_inline_results || reply->n_partial != reply->n_cell_counts)
        return hbase_malformed(err, "its rows are not described");
    buffer_reserve(&page->cells, cells.size);
    for (size_t i = 0; i < reply->n_cell_counts; i++) {
        Str result;
        TRY(take_result(&cells, reply->cell_counts[i], &result, err));
        TRY(!result.size || add_result(page, partial, result, reply->partial[i], err));
    }
    if (cells.size)
        return hbase_malformed(err, "it has cells of no row");
    *ended = !reply->more || !reply->more_in_region;
    if (*ended)
        complete_partial(page, partial);
    return true;
}
