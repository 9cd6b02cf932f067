/* quote_simd.c: quotes the cells that need it. One pass decides with no branch, and a second
 * rewrites those that hold a quote or an escape. */
#include "formats/writer/internal.h"

#define BLOCK 64

typedef struct Quoter {
    Lanes quote, escape, delimiter;
} Quoter;

typedef struct Needs {
    bool quotes, escapes;
} Needs;

/* The bits of the block at `at` that are part of the text. */
static ALWAYS_INLINE uint64_t inside(Str text, size_t at)
{
    return text.size - at < BLOCK ? low_bits(text.size - at) : UINT64_MAX;
}

static ALWAYS_INLINE uint64_t to_escape(const Quoter *quoter, Str text, size_t at)
{
    const char *block = text.data + at;
    return (block_match(block, quoter->quote) | block_match(block, quoter->escape)) &
           inside(text, at);
}

static ALWAYS_INLINE Needs needs_of(const Quoter *quoter, const RowWriter *writer,
                                    const ColumnWriter *column, Str text)
{
    const OutputFormat *format = &writer->format;
    uint64_t escapes = 0, ends = is_marker(writer, text);
    for (size_t at = 0; at < text.size; at += BLOCK) {
        const char *block = text.data + at;
        uint64_t breaks = block_match(block, lanes_of('\n')) | block_match(block, lanes_of('\r'));
        uint64_t delimiters = block_match(block, quoter->delimiter) & inside(text, at);
        escapes |= to_escape(quoter, text, at);
        ends |= breaks & inside(text, at);
        if (format->delimiter.size == 1)
            ends |= delimiters;
        else
            for (; delimiters && !ends; delimiters &= delimiters - 1)
                ends = delimiter_starts_at(format, column,
                                           str_skip(text, at + lowest_bit(delimiters)));
    }
    return (Needs){(ends | escapes) != 0, escapes != 0};
}

static ALWAYS_INLINE Str escaped(const Quoter *quoter, Str text, Arena *arena)
{
    char *start = arena_reserve(arena, 2 * text.size + BLOCK);
    size_t added = 0;
    for (size_t at = 0; at < text.size; at += BLOCK)
        added += block_copy_prefixing(start + added + at, text.data + at,
                                      to_escape(quoter, text, at), (char)quoter->escape[0]);
    return arena_commit(arena, text.size + added);
}

void SIMD_NAME(quote_suspects)(Writing *writing, Cells *cells, uint32_t *suspects, size_t count)
{
    const OutputFormat *format = &writing->writer->format;
    Str escape = format->escape.size ? format->escape : format->quote;
    const Quoter quoter = {lanes_of(format->quote.data[0]), lanes_of(escape.data[0]),
                           lanes_of(format->delimiter.data[0])};
    bool *quoted = cells->quoted ? cells->quoted : ARENA_ARRAY(writing->scratch, bool, cells->rows);
    bool any = false;
    size_t escaping = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t row = suspects[i];
        if (cell_is_null(cells, row))
            continue;
        Needs needs = needs_of(&quoter, writing->writer, cells->column, cells->texts[row]);
        quoted[row] |= needs.quotes;
        any |= needs.quotes;
        suspects[escaping] = row;
        escaping += needs.escapes;
    }
    if (any)
        cells->quoted = quoted;
    Str *texts = escaping ? cells_writable(writing, cells) : NULL;
    for (size_t i = 0; i < escaping; i++)
        texts[suspects[i]] = escaped(&quoter, texts[suspects[i]], writing->scratch);
}
