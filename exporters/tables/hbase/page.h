/* page.h: whole rows, as HBase's KeyValueCodec writes their cells:
 *     int32 size | int32 key size | int32 value size |
 *     int16 size, row key | int8 size, family | qualifier | int64 time | int8 kind | value
 * Cells are checked once, as they enter a page, and are read with no checks after that. */
#pragma once

#include "base/big_endian.h"
#include "base/value.h"
#include "tables/hbase/protocol.h"

#define HBASE_KEY_MAX_BYTES INT16_MAX
#define HBASE_FAMILY_MAX_BYTES INT8_MAX
#define HBASE_SERVER_TIME INT64_MAX /* As a new cell's time. */

#define CELL_SIZES_BYTES 12
#define CELL_TAIL_BYTES 9 /* The time and the kind. */

typedef struct HbaseCell {
    Str key, family, qualifier, value;
    int64_t time;
} HbaseCell;

static inline Str hbase_row_key(Str row)
{
    return (Str){row.data + CELL_SIZES_BYTES + 2, big_endian(row.data + CELL_SIZES_BYTES, 2)};
}

/* Takes the first cell off a row, or off what is left of one. */
static inline HbaseCell hbase_take_cell(Str *row)
{
    const char *start = row->data;
    const char *value = start + CELL_SIZES_BYTES + big_endian(start + 4, 4);
    HbaseCell cell = {.key = hbase_row_key(*row), .value = {value, big_endian(start + 8, 4)}};
    const char *family = cell.key.data + cell.key.size + 1, *tail = value - CELL_TAIL_BYTES;
    cell.family = (Str){family, (uint8_t)family[-1]};
    cell.qualifier = (Str){family + cell.family.size, (size_t)(tail - family) - cell.family.size};
    cell.time = (int64_t)big_endian(tail, 8);
    *row = str_skip(*row, 4 + big_endian(start, 4));
    return cell;
}

/* The key and the family must be within their limits. */
void hbase_append_cell(const HbaseCell *cell, Buffer *out);

/* Zeroed, it is empty. */
typedef struct HbasePage {
    Buffer cells;
    Buffer ends; /* A size_t for each row: where its cells end. */
} HbasePage;

static inline size_t page_rows(const HbasePage *page)
{
    return page->ends.size / sizeof(size_t);
}

static inline size_t page_row_start(const HbasePage *page, size_t row)
{
    return row ? ((const size_t *)page->ends.data)[row - 1] : 0;
}

static inline Str page_row(const HbasePage *page, size_t row)
{
    return str_slice(buffer_str(&page->cells), page_row_start(page, row),
                     page_row_start(page, row + 1));
}

static inline void page_end_row(HbasePage *page)
{
    buffer_append(&page->ends, (Str){(const char *)&page->cells.size, sizeof(size_t)});
}

void page_append_rows(HbasePage *page, const HbasePage *from, size_t first, size_t count);
void page_clear(HbasePage *page);
void page_free(HbasePage *page);
#define SCOPED_PAGE __attribute__((cleanup(page_free))) HbasePage

/* Adds the rows that a scanner's reply completes. *partial carries a row that may go on in the
 * next reply, and *ended says that there will be none. An ERROR_TRANSIENT leaves the page alone. */
MUST_USE bool page_add_reply(HbasePage *page, Buffer *partial, const Pb__ScanReply *reply,
                             Str cells, bool *ended, Error *err);
