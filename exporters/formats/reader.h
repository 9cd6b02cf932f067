/* reader.h: the bytes of a table to batches of the wanted columns, in any input format.
 *
 *     lines or framed records -> split into fields -> check or parse each column -> drop bad rows
 *
 *     Reading *reading = reading_of_records(reader, payloads, count, place, scratch);
 *     for (ArenaMark mark = arena_mark(scratch); !reading_done(reading);
 *          arena_release(scratch, mark)) {
 *         TRY(reading_next(reading, scratch, &batch, &origins, err));
 *         TRY(consumer_emit(consumer, worker, &batch, err));
 *     }
 *
 * Formats are listed in reader.c, and implement input/format.h. */
#pragma once

#include "formats/bad_rows.h"
#include "formats/survey.h"
#include "values/encoding.h"

typedef struct WantedColumn {
    size_t index;  /* In the request's `columns`. No index may be wanted twice. */
    bool computed; /* As in ScanColumn. */
} WantedColumn;

/* The reader borrows everything that this points to. */
typedef struct ReadRequest {
    const char *serde; /* These two are a TableStorage's. */
    const Properties *properties;
    const Field *columns; /* All that a record holds: no partition or metadata columns. */
    size_t column_count;
    const WantedColumn *wanted; /* The batches' columns, in order; there may be none. */
    size_t wanted_count;
    Runtime *runtime;
    bool rows_only; /* No line is a header or a title, whatever it looks like. */
} ReadRequest;

/* Immutable, so workers share it. Making one checks the format's properties. */
typedef struct Reader Reader;
MUST_USE bool reader_new(const ReadRequest *request, Reader **out, Error *err);
void reader_free(Reader *reader);
DEFINE_OWNED(Reader, reader_free)

/* One worker's way through one chunk. It lives in the arena that made it. */
typedef struct Reading Reading;

/* Each of `records` is one row, even if it holds line breaks, and must have a field for every
 * column. They are in the table's encoding, and are copied, so they need no slack. */
Reading *reading_of_records(const Reader *reader, const Str *records, size_t count, Place place,
                            Arena *arena);

/* How far past its end the text of lines must be readable. */
#define LINES_SLACK 192

/* Enough of a file's header to know it again. A size of 0 means that there is none. */
typedef struct HeaderLine {
    size_t size;
    uint64_t hash;
    bool names_columns; /* Otherwise it might be a row that the table skips by mistake. */
} HeaderLine;
HeaderLine header_line_of(Str line, bool names_columns);

/* What the start of a file says about its rows. */
typedef struct FileShape {
    size_t width; /* The number of fields that each must have. */
    HeaderLine header;
} FileShape;

/* `lines` are whole records in UTF-8, the last one ending in a line break, and are borrowed.
 * `survey` is of a text that holds them. `shape` is from reader_inspect(). */
Reading *reading_of_lines(const Reader *reader, Str lines, Survey survey, FileShape shape,
                          Place place, Arena *arena);

/* The size of the longest start of `lines` that is whole records: less than all of it only if a
 * quoted field is still open. */
size_t reader_whole_records(const Reader *reader, Str lines);

/* What a table of files must know of its format. */
typedef struct FileLayout {
    const Encoding *encoding; /* NULL is UTF-8. */
    bool has_header;          /* The format's own options say that the first record is one. */
    bool skips_blank_lines;
    bool keeps_bom; /* What looks like a byte order mark is part of the first value. */
} FileLayout;
FileLayout reader_layout(const Reader *reader);

/* Appends `stored`, which is in the layout's encoding, as UTF-8. Bytes that do not convert are
 * marked, so that they make a bad row only in a column that is wanted. */
void reader_decode(const Reader *reader, Str stored, Buffer *out);

typedef struct Inspection {
    size_t skip;     /* The bytes before the first row: blank lines and a header. */
    FileShape shape; /* Its width is 0 if `lines` held no row: the next must be inspected too. */
    bool header;     /* Once set, no further line is taken for a header. */
    size_t header_width;
} Inspection;

/* Looks at the first lines of a file, starting from a zeroed *seen. Fails if they show that the
 * file does not fit the table at all; err->line then counts from the start of `lines`. */
MUST_USE bool reader_inspect(const Reader *reader, Str lines, Arena *scratch, Inspection *seen,
                             Error *err);
/* The same for lines that the table says to skip, which may name the columns in another order. */
MUST_USE bool reader_inspect_skipped(const Reader *reader, Str lines, Arena *scratch,
                                     Inspection *seen, Error *err);

bool reading_done(const Reading *reading);

/* The next batch, which may be empty. Row i came from record (*origins)[i], counted from the
 * reading's first; `origins` may be NULL. Bad rows follow runtime->bad_records. The caller counts
 * rows_read for the rows that it is given; rejected ones are counted here. */
MUST_USE bool reading_next(Reading *reading, Arena *arena, Batch *out, const uint32_t **origins,
                           Error *err);
