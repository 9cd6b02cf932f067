#include "formats/input/grid.h"

#define ODD_BITS UINT64_C(0xAAAAAAAAAAAAAAAA)

/* Each combination that is common gets a loop of its own, with no test of the others. */
enum { WITH_QUOTES = 1, WITH_ESCAPES = 2, WITH_CR = 4, WITH_REST = 8 };

typedef struct Scanner {
    Lanes delimiter, quote, escape, watched;
    /* What the last bit of the previous block says about the first of this one. */
    uint64_t after_cr, escaped, inside, after_boundary, after_close;
    size_t delimiter_end; /* Of the last delimiter of several bytes. */
} Scanner;

typedef struct Block {
    uint64_t ends, line_ends; /* Of fields, and those that also end a record. */
    uint64_t special, irregular;
} Block;

static ALWAYS_INLINE uint32_t count_bits(uint64_t bits)
{
    return (uint32_t)__builtin_popcountll(bits);
}

/* The bits up to and including the lowest one that is set. */
static ALWAYS_INLINE uint64_t through_lowest(uint64_t bits)
{
    return bits ^ (bits - 1);
}

static ALWAYS_INLINE uint64_t shift_in(uint64_t bits, uint64_t *carry)
{
    uint64_t shifted = bits << 1 | *carry;
    *carry = bits >> 63;
    return shifted;
}

/* The record ends among the 64 bytes from `at`. */
static ALWAYS_INLINE uint64_t frames_at(const uint8_t *frames, size_t at)
{
    UInt128 bits = 0;
#pragma GCC unroll 9
    for (size_t i = 0; i < 9; i++)
        bits |= (UInt128)frames[at / 8 + i] << (8 * i);
    return (uint64_t)(bits >> (at % 8));
}

/* The bytes that follow an odd run of escapes. Subtraction carries each run's parity to its end. */
static ALWAYS_INLINE uint64_t escaped_bytes(uint64_t escapes, uint64_t *carry)
{
    uint64_t candidates = escapes & ~*carry;
    uint64_t codes = ((candidates << 1 | ODD_BITS) - candidates) ^ ODD_BITS;
    uint64_t escaped = codes ^ (escapes | *carry);
    *carry = (codes & escapes) >> 63;
    return escaped;
}

/* Where a delimiter of several bytes starts, matching from the left with no overlap. */
static ALWAYS_INLINE uint64_t long_delimiters(const GridScan *scan, Scanner *scanner, size_t at,
                                              uint64_t found)
{
    Str delimiter = scan->dialect->delimiter;
    uint64_t covered = scanner->delimiter_end > at ? low_bits(scanner->delimiter_end - at) : 0;
    for (size_t i = 1; i < delimiter.size; i++)
        found &= block_match(scan->text.data + at + i, lanes_of(delimiter.data[i]));
    found &= ~covered;
    uint64_t tails = 0;
    for (size_t i = 1; i < delimiter.size; i++)
        tails |= found << i;
    for (uint64_t rest = found & tails ? found : 0; rest; rest &= found & (rest - 1))
        found &= ~((low_bits(delimiter.size) - 1) << lowest_bit(rest));
    if (found)
        scanner->delimiter_end = at + 63 - (size_t)__builtin_clzll(found) + delimiter.size;
    return found;
}

/* A quote is regular if it opens a field, closes one, or is one of a pair. */
static ALWAYS_INLINE void apply_quotes(Scanner *scanner, uint64_t quotes, uint64_t boundaries,
                                       bool framed, Block *block)
{
    uint64_t inside = running_parity(quotes) ^ scanner->inside;
    scanner->inside = (uint64_t)((int64_t)inside >> 63);
    uint64_t opening = quotes & inside;
    uint64_t after_close = shift_in(quotes & ~inside, &scanner->after_close);
    uint64_t after_boundary = shift_in(boundaries, &scanner->after_boundary);
    block->irregular = (opening & ~(after_boundary | after_close)) |
                       (after_close & ~(block->ends | quotes)) |
                       (framed ? block->line_ends & inside : 0);
    block->special |= opening & after_close;
    block->ends &= ~inside;
    block->line_ends &= ~inside;
}

static ALWAYS_INLINE Block classify(const GridScan *scan, Scanner *scanner, size_t at, int with)
{
    const Dialect *dialect = scan->dialect;
    const char *bytes = scan->text.data + at;
    bool framed = (with & WITH_REST) && scan->frames;
    uint64_t delimiters = block_match(bytes, scanner->delimiter);
    uint64_t breaks = framed ? frames_at(scan->frames, at) : block_match(bytes, lanes_of('\n'));
    Block block = {.line_ends = breaks};
    if ((with & WITH_CR) && !framed) {
        uint64_t returns = block_match(bytes, lanes_of('\r'));
        block.line_ends = returns | (breaks & ~shift_in(returns, &scanner->after_cr));
        breaks |= returns;
    }
    if ((with & WITH_REST) && dialect->delimiter.size > 1)
        delimiters = long_delimiters(scan, scanner, at, delimiters);
    uint64_t escaped = 0;
    if ((with & WITH_ESCAPES) && dialect->escaped) {
        block.special = block_match(bytes, scanner->escape);
        escaped = escaped_bytes(block.special, &scanner->escaped);
    }
    if ((with & WITH_ESCAPES) && dialect->watches)
        block.special |= block_match(bytes, scanner->watched);
    block.ends = block.line_ends | (delimiters & ~(with & WITH_QUOTES ? 0 : escaped));
    if (with & WITH_QUOTES) {
        uint64_t boundaries = breaks | delimiters;
        /* Past a long delimiter no quote counts as regular, which is slow but never wrong. */
        if ((with & WITH_REST) && dialect->delimiter.size > 1)
            boundaries = breaks;
        apply_quotes(scanner, block_match(bytes, scanner->quote) & ~escaped, boundaries, framed,
                     &block);
    }
    /* Nothing counts past the text's end, or from an irregular quote on. */
    if (UNLIKELY(scan->text.size - at < 64))
        block.irregular |= UINT64_C(1) << (scan->text.size - at);
    if (UNLIKELY(block.irregular)) {
        block.ends &= through_lowest(block.irregular) >> 1;
        block.line_ends &= block.ends;
    }
    return block;
}

static ALWAYS_INLINE Scanner scanner_new(const Dialect *dialect)
{
    return (Scanner){.delimiter = lanes_of(dialect->delimiter.data[0]),
                     .quote = lanes_of(dialect->quote),
                     .escape = lanes_of(dialect->escape),
                     .watched = lanes_of(dialect->watched),
                     .after_boundary = 1};
}

static ALWAYS_INLINE void write_firsts(uint32_t *firsts, uint32_t marks, Block block)
{
    uint64_t rest = block.line_ends;
    do {
        *firsts++ = marks + count_bits(block.ends & through_lowest(rest));
        rest &= rest - 1;
    } while (rest);
}

/* Adding a special bit to the run of ones that is its field carries it to the field's end. */
static ALWAYS_INLINE uint64_t special_ends(Block block, uint64_t *carry)
{
    uint64_t sum;
    bool first = __builtin_add_overflow(~block.ends, block.special & ~block.ends, &sum);
    bool second = __builtin_add_overflow(sum, *carry, &sum);
    *carry = first | second;
    return sum & block.ends;
}

static ALWAYS_INLINE bool scan_blocks(const GridScan *shared, int with)
{
    const Dialect dialect = *shared->dialect;
    GridScan scan = *shared; /* Copies, which the stores below cannot be thought to change. */
    scan.dialect = &dialect;
    Grid grid = *scan.grid;
    Scanner scanner = scanner_new(&dialect);
    uint32_t rows = (uint32_t)grid.rows, marks = grid.firsts[rows];
    uint64_t special_carry = 0;
    bool full = false;
    for (size_t at = scan.at; at < scan.text.size; at += 64) {
        full = rows >= scan.row_limit || marks >= scan.mark_limit;
        if (full)
            break;
        Block block = classify(&scan, &scanner, at, with);
        list_bits(grid.marks + marks, (uint32_t)at, block.ends);
        write_firsts(grid.firsts + rows + 1, marks, block);
        if (with & (WITH_QUOTES | WITH_ESCAPES)) {
            for (uint64_t rest = special_ends(block, &special_carry); rest; rest &= rest - 1) {
                uint64_t before = through_lowest(rest) >> 1;
                grid.specials[grid.special_count++] =
                    (Special){marks + count_bits(block.ends & before),
                              rows + count_bits(block.line_ends & before)};
            }
        }
        marks += count_bits(block.ends);
        rows += count_bits(block.line_ends);
        if (block.irregular)
            break;
    }
    while (grid.special_count && grid.specials[grid.special_count - 1].row == rows)
        grid.special_count--;
    grid.rows = rows;
    *scan.grid = grid;
    return full;
}

bool SIMD_NAME(grid_scan_regular)(const GridScan *scan)
{
    const Dialect *dialect = scan->dialect;
    bool escapes = dialect->escaped || dialect->watches;
    bool rest = scan->frames || dialect->delimiter.size > 1;
    if (dialect->quoted && rest)
        return scan_blocks(scan, WITH_QUOTES | WITH_ESCAPES | WITH_CR | WITH_REST);
    if (dialect->quoted)
        return escapes ? scan_blocks(scan, WITH_QUOTES | WITH_ESCAPES | WITH_CR)
                       : scan_blocks(scan, WITH_QUOTES | WITH_CR);
    if (rest)
        return scan_blocks(scan, WITH_ESCAPES | WITH_CR | WITH_REST);
    if (escapes)
        return scan_blocks(scan, WITH_ESCAPES | WITH_CR);
    return scan->has_cr ? scan_blocks(scan, WITH_CR) : scan_blocks(scan, 0);
}

static ALWAYS_INLINE size_t skip_blocks(const GridScan *scan, int with)
{
    Scanner scanner = scanner_new(scan->dialect);
    size_t last_at = 0;
    uint64_t last_ends = 0;
    for (size_t at = scan->at; at < scan->text.size; at += 64) {
        Block block = classify(scan, &scanner, at, with);
        uint64_t keep = (uint64_t)(block.line_ends != 0) - 1; /* A branch would often be wrong. */
        last_at = (last_at & keep) | (at & ~keep);
        last_ends = (last_ends & keep) | block.line_ends;
        if (block.irregular)
            break;
    }
    return last_ends ? last_at + 63 - (size_t)__builtin_clzll(last_ends) : STR_NOT_FOUND;
}

size_t SIMD_NAME(grid_skip_regular)(const GridScan *scan)
{
    return scan->dialect->escaped || scan->dialect->delimiter.size > 1
               ? skip_blocks(scan, WITH_QUOTES | WITH_ESCAPES | WITH_CR | WITH_REST)
               : skip_blocks(scan, WITH_QUOTES | WITH_CR);
}

char *SIMD_NAME(undouble_quotes)(const Dialect *dialect, Str text, char *to)
{
    Scanner scanner = scanner_new(dialect);
    uint64_t unpaired = 0, faults = 0;
    for (size_t at = 0; at < text.size; at += 64) {
        size_t size = MIN(text.size - at, 64);
        uint64_t inside = UINT64_MAX >> (64 - size);
        uint64_t quotes = block_match(text.data + at, scanner.quote) & inside;
        uint64_t firsts = quotes & (running_parity(quotes) ^ -unpaired);
        faults |= shift_in(firsts, &unpaired) ^ quotes ^ firsts;
        if (dialect->escaped)
            faults |= block_match(text.data + at, scanner.escape) & inside;
        to += size - block_copy_without(to, text.data + at, firsts);
    }
    return faults | unpaired ? NULL : to;
}
