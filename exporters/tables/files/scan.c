/* scan.c: hands out a table's files as chunks: one piece of a large file, or many small files. */
#include "base/cache_line.h"
#include "storage/codec.h"
#include "tables/files/columns.h"
#include "tables/files/files.h"
#include "tables/files/position.h"
#include "tables/files/unpack.h"

#define CHUNK_FILES 128

/* A file of several pieces, shared by the scan and the workers that hold one. */
typedef struct LargeFile {
    Stitcher stitcher;
    InputFile *input; /* NULL if it is compressed. */
    char *path;
    atomic_size_t users;
} LargeFile;

typedef struct Part {
    TableFile file;
    const FileFormat *format;
    Piece piece;        /* Its bytes are yet to be read, unless it is unpacked. */
    Unpacked *unpacked; /* Or NULL. */
    LargeFile *large;   /* Or NULL, if the piece is the whole file. */
} Part;

typedef struct Hand {
    Part parts[CHUNK_FILES];
    size_t count;
    char *bytes; /* Room for one piece. */
    Records records;
} Hand;

typedef struct FileScan {
    Source source;
    Listing *listing;
    ScanColumns columns;
    FileFormats formats;
    Unpacker *unpacker;
    Hand **hands; /* One for each worker, made when it first claims. */

    size_t file;     /* The one that the next part is of... */
    uint64_t number; /* ...and which piece. */
    LargeFile *large;
    Unpacked *waiting; /* Taken from the unpacker, but left for the next chunk. */
} FileScan;

static bool is_compressed(TableFile file)
{
    return codec_of_name(file.info->name) != CODEC_NONE;
}

static void large_file_free(LargeFile *large)
{
    if (large->input)
        input_close(large->input);
    stitcher_close(&large->stitcher);
    free(large->path);
    free(large);
}

/* Whoever is last to let go checks that the file is still what was listed. */
static bool large_file_release(LargeFile *large, Error *err)
{
    if (!large || --large->users > 0)
        return true;
    bool same = !err || !large->input || input_check(large->input, err);
    large_file_free(large);
    return same;
}

static bool open_large(FileScan *scan, const Part *part, Arena *scratch, Error *err)
{
    LargeFile *large = scan->large = NEW(LargeFile);
    large->path = memory_strdup(table_file_path(part->file, scratch));
    large->stitcher.format = part->format;
    large->stitcher.path = large->path;
    large->users = 1;
    return part->unpacked || storage_open_file(part->file.folder->storage, large->path,
                                               part->file.info, &large->input, err);
}

static Part peek_part(FileScan *scan)
{
    Part part = {.file = scan->listing->files.items[scan->file]};
    if (is_compressed(part.file)) {
        part.unpacked = scan->waiting =
            scan->waiting ? scan->waiting : unpacker_take(scan->unpacker);
        part.piece = part.unpacked->piece;
        return part;
    }
    uint64_t left = part.file.info->size - scan->number * PIECE_BYTES;
    part.piece = (Piece){
        .size = MIN(left, PIECE_BYTES), .number = scan->number, .last = left <= PIECE_BYTES};
    return part;
}

static bool is_whole_file(Piece piece)
{
    return piece.number == 0 && piece.last;
}

static bool take_part(FileScan *scan, Part part, Hand *hand, Arena *scratch, Error *err)
{
    TRY(file_formats_get(&scan->formats, part.file.folder->partition->storage, &part.format, err));
    if (!is_whole_file(part.piece)) {
        TRY(scan->large || open_large(scan, &part, scratch, err));
        part.large = scan->large;
        if (part.piece.last)
            scan->large = NULL;
        else
            part.large->users++;
    }
    scan->waiting = NULL;
    scan->file += part.piece.last;
    scan->number = part.piece.last ? 0 : scan->number + 1;
    hand->parts[hand->count++] = part;
    return true;
}

static void empty_hand(FileScan *scan, Hand *hand)
{
    for (size_t i = 0; i < hand->count; i++) {
        if (hand->parts[i].unpacked)
            unpacker_release(scan->unpacker, hand->parts[i].unpacked);
        large_file_release(hand->parts[i].large, NULL);
    }
    hand->count = 0;
}

static bool claim(Source *self, Worker *worker, bool *found, Error *err)
{
    FileScan *scan = (FileScan *)self;
    if (!scan->hands[worker->index])
        scan->hands[worker->index] = NEW(Hand);
    Hand *hand = scan->hands[worker->index];
    empty_hand(scan, hand);
    for (size_t bytes = 0; scan->file < scan->listing->files.count && hand->count < CHUNK_FILES;) {
        Part part = peek_part(scan);
        bytes += part.piece.size;
        if (hand->count && (bytes > PIECE_BYTES || !is_whole_file(part.piece)))
            break;
        TRY(take_part(scan, part, hand, worker->scratch, err));
        if (!is_whole_file(part.piece))
            break;
    }
    *found = hand->count > 0;
    return true;
}

static bool load_piece(Part *part, const char *path, Hand *hand, Counters *counters, Error *err)
{
    if (part->unpacked) {
        counters->bytes_read += part->unpacked->stored_bytes;
        if (part->unpacked->failure)
            *err = *part->unpacked->failure;
        return !part->unpacked->failure;
    }
    if (!hand->bytes)
        hand->bytes = memory_alloc(CACHE_LINE + PIECE_HEADROOM + PIECE_BYTES + PIECE_SLACK);
    Piece *piece = &part->piece;
    /* The kernel copies fastest to the start of a cache line. */
    piece->data = hand->bytes + -(uintptr_t)hand->bytes % CACHE_LINE + PIECE_HEADROOM;
    counters->bytes_read += piece->size;
    if (part->large)
        return input_read(part->large->input, piece->number * PIECE_BYTES, piece->data, piece->size,
                          err);
    if (piece->size == 0)
        return true;
    OWNED(InputFile) input = NULL;
    return storage_open_file(part->file.folder->storage, path, part->file.info, &input, err) &&
           input_read(input, 0, piece->data, piece->size, err) && input_check(input, err);
}

static bool find_records(Part *part, Hand *hand, Worker *worker, Error *err)
{
    Stitcher own = {.format = part->format};
    Stitcher *stitcher = part->large ? &part->large->stitcher : &own;
    if (!part->large)
        own.path = table_file_path(part->file, worker->scratch);
    bool well = load_piece(part, stitcher->path, hand, &worker->runtime->counters, err);
    if (well)
        well = stitcher_take(stitcher, part->piece, worker, &hand->records, err);
    else
        stitcher_abandon(stitcher, part->piece.number, worker);
    stitcher_close(&own);
    return well && large_file_release(TAKE(part->large), err);
}

static bool read_chunk(Source *self, Worker *worker, Consumer consumer, Error *err)
{
    FileScan *scan = (FileScan *)self;
    Hand *hand = scan->hands[worker->index];
    ArenaMark mark = arena_mark(worker->scratch);
    for (size_t i = 0; i < hand->count; i++, arena_release(worker->scratch, mark)) {
        Part *part = &hand->parts[i];
        TRY(find_records(part, hand, worker, err));
        TRY(scan_columns_emit(&scan->columns, part->file, part->format->reader, &hand->records,
                              worker, consumer, err));
    }
    return true;
}

static bool finish(Source *self, Error *err)
{
    return large_file_release(TAKE(((FileScan *)self)->large), err);
}

static void free_scan(Source *self)
{
    FileScan *scan = (FileScan *)self;
    for (size_t i = 0; i < scan->listing->runtime->threads; i++) {
        Hand *hand = scan->hands[i];
        if (!hand)
            continue;
        empty_hand(scan, hand);
        buffer_free(&hand->records.decoded);
        buffer_free(&hand->records.joined);
        free(hand->bytes);
        free(hand);
    }
    large_file_release(scan->large, NULL);
    if (scan->waiting)
        unpacker_release(scan->unpacker, scan->waiting);
    unpacker_free(scan->unpacker);
    file_formats_close(&scan->formats);
    listing_free(scan->listing);
    free(scan);
}

static bool start_unpacker(FileScan *scan, Error *err)
{
    Listing *listing = scan->listing;
    ARRAY(TableFile) packed = {0};
    for (size_t i = 0; i < listing->files.count; i++)
        if (is_compressed(listing->files.items[i]))
            ARRAY_PUSH(listing->arena, &packed, listing->files.items[i]);
    return packed.count == 0 || unpacker_start(packed.items, packed.count,
                                               listing->runtime->threads, &scan->unpacker, err);
}

bool files_open_scan(const TableDef *table, const Scan *request, Runtime *runtime, Source **out,
                     Error *err)
{
    static const SourceOps ops = {claim, read_chunk, finish, free_scan};
    FileScan *scan = NEW(FileScan);
    OWNED(Source) source = &scan->source;
    Listing *listing = listing_new(table, runtime);
    *scan = (FileScan){.source = {&ops},
                       .listing = listing,
                       .columns = scan_columns_new(listing, request),
                       .hands = ARENA_ARRAY(listing->arena, Hand *, runtime->threads)};
    scan->formats = file_formats_new(table, scan->columns.wanted, scan->columns.wanted_count,
                                     runtime, listing->arena);
    TRY(listing_for_scan(listing, request, err));
    /* A mistake in the definition shows before any row is read, and even if there is none. */
    const FileFormat *format;
    for (size_t i = 0; i < listing->partitions.count; i++)
        TRY(listing->partitions.items[i].storage->unreadable ||
            file_formats_get(&scan->formats, listing->partitions.items[i].storage, &format, err));
    TRY(start_unpacker(scan, err));
    runtime->counters.bytes_expected += listing_bytes(listing);
    *out = TAKE(source);
    return true;
}
