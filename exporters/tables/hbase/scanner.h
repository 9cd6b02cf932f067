/* scanner.h: one scanner on one region. It never repeats a call, since the server may have acted
 * on it: after a failure the scanner is closed, and the part of a row that it held is gone. */
#pragma once

#include "tables/hbase/client.h"
#include "tables/hbase/page.h"

#define HBASE_ROWS_PER_REPLY 50000

/* Zeroed, it is closed. */
typedef struct HbaseScanner {
    bool open; /* Until the region's end. */
    HbaseClient *client;
    char address[ADDRESS_BYTES];
    uint64_t id, sequence;
    uint32_t rows;
    Buffer partial;
} HbaseScanner;

/* Of every cell of every row, in replies of a fit size. */
Pb__Scan *hbase_scanner_new_scan(Arena *arena);

/* Both add to the page the whole rows of one reply: at most `rows`, and perhaps none. */
MUST_USE bool hbase_scanner_open(HbaseScanner *scanner, HbaseClient *client, const char *address,
                                 Str region, const Pb__Scan *scan, uint32_t rows, HbasePage *page,
                                 Error *err);
MUST_USE bool hbase_scanner_next(HbaseScanner *scanner, HbasePage *page, Error *err);

void hbase_scanner_close(HbaseScanner *scanner);
#define SCOPED_SCANNER __attribute__((cleanup(hbase_scanner_close))) HbaseScanner
