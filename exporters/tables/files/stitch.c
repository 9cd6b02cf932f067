#include "tables/files/stitch.h"

#include "base/limits.h"
#include "formats/survey.h"
#include "tables/files/magic.h"

void stitcher_close(Stitcher *stitcher)
{
    buffer_free(&stitcher->stored.left);
    buffer_free(&stitcher->decoded.left);
}

static Location place_at(const Stitcher *stitcher, Str text, size_t at)
{
    size_t lines = SIMD_CALL(count_line_ends)((Str){text.data, at});
    return (Location){.path = stitcher->path, .line = stitcher->lines + lines + 1};
}

/* What the seam has left, then the piece. False if the seam keeps it all for now. */
static bool join(Seam *seam, Piece *piece, Buffer *joined)
{
    Buffer *left = &seam->left;
    if (left->size <= PIECE_HEADROOM) {
        piece->data -= left->size;
        piece->size += left->size;
        if (left->size)
            memcpy(piece->data, left->data, left->size);
        left->size = 0;
        return true;
    }
    buffer_append(left, (Str){piece->data, piece->size});
    if (left->size < seam->next_try && !piece->last)
        return false;
    buffer_reserve(left, PIECE_SLACK);
    Buffer spare = *joined;
    *joined = *left;
    *left = (Buffer){spare.data, 0, spare.capacity};
    piece->data = joined->data;
    piece->size = joined->size;
    return true;
}

static bool leave(Seam *seam, Str rest)
{
    if (rest.size > LIMIT_LINE_BYTES)
        return false;
    buffer_append(&seam->left, rest);
    seam->next_try = MIN(2 * rest.size, LIMIT_LINE_BYTES + 1);
    return true;
}

static bool refuse_length(Location where, bool in_quotes, Error *err)
{
    fail_at(err, ERROR_DATA, where, "the record is longer than %zu MiB", LIMIT_LINE_BYTES / MIB);
    return error_hint(err, in_quotes ? "It has a quote that is never closed."
                                     : "The file may not be text, or may have no line breaks.");
}

/* The start of the line that holds the byte before `end`. */
static size_t line_start(Str text, size_t from, size_t end)
{
    while (end > from && !is_line_break(text.data[end - 1]))
        end--;
    return end;
}

static size_t previous_line(Str text, size_t from, size_t end)
{
    return line_start(text, from, from + without_line_break(str_slice(text, from, end)).size);
}

/* Where blank lines are dropped, a blank line that is counted as the header or the footer means
 * that the real one would be read as a row. */
static bool refuse_blank(const char *part, Location where, Error *err)
{
    fail_at(err, ERROR_DATA, where, "the %s that the table skips is blank", part);
    error_set_detail(err, "'skip.%s.line.count' counts blank lines too.", part);
    return error_hint(err, "Remove the blank line, or correct the count.");
}

static bool minds_blanks(const Stitcher *stitcher)
{
    return stitcher->format->layout.skips_blank_lines && !stitcher->format->like_hive;
}

static bool in_file(const Stitcher *stitcher, Str text, size_t at, Error *err)
{
    Location where = place_at(stitcher, text, at);
    where.line += err->line - 1;
    return error_place(err, where);
}

static bool skip_header(Stitcher *stitcher, Str text, Arena *scratch, size_t *at, Error *err)
{
    const FileFormat *format = stitcher->format;
    size_t start = *at;
    for (; stitcher->header_lines < (uint64_t)format->header_lines && *at < text.size;
         stitcher->header_lines++) {
        *at += SIMD_CALL(find_line_end)(str_skip(text, *at));
        *at += line_break_size(text, *at);
    }
    Str header = str_slice(text, start, *at);
    stitcher->header_has_text |= str_trim(header).size > 0;
    return reader_inspect_skipped(format->reader, header, scratch, &stitcher->seen, err) ||
           in_file(stitcher, text, start, err);
}

static bool inspect(Stitcher *stitcher, Str text, Worker *worker, size_t *at, Error *err)
{
    const FileFormat *format = stitcher->format;
    bool had_header = stitcher->seen.header;
    Str lines = str_skip(text, *at);
    TRY(reader_inspect(format->reader, lines, worker->scratch, &stitcher->seen, err) ||
        in_file(stitcher, text, *at, err));
    *at += stitcher->seen.skip;
    if (stitcher->seen.header && !had_header && !format->layout.has_header)
        worker->runtime->counters.headers_skipped++;
    if (format->header_lines && !stitcher->header_has_text && !stitcher->seen.header &&
        minds_blanks(stitcher) && str_trim(lines).size)
        return refuse_blank("header", (Location){stitcher->path, 1}, err);
    return true;
}

/* Sets *end to the start of the lines that are, or may yet turn out to be, the footer. */
static bool hold_footer(const Stitcher *stitcher, Str text, size_t from, bool last, size_t *end,
                        Error *err)
{
    size_t all = *end;
    for (int64_t i = 0; i < stitcher->format->footer_lines; i++)
        *end = previous_line(text, from, *end);
    bool blank = *end < all && str_trim(str_slice(text, *end, all)).size == 0;
    bool has_rows = stitcher->seen.shape.width || str_trim(str_slice(text, from, *end)).size;
    return !(last && blank && has_rows && minds_blanks(stitcher)) ||
           refuse_blank("footer", place_at(stitcher, text, *end), err);
}

static bool cut_records(Stitcher *stitcher, Piece piece, Worker *worker, Records *out, Error *err)
{
    if (!join(&stitcher->decoded, &piece, &out->joined))
        return true;
    Str text = {piece.data, piece.size};
    if (!stitcher->started && !stitcher->format->layout.keeps_bom)
        text = str_without_bom(text);
    stitcher->started |= piece.size > 0;
    if (piece.last && text.size && !is_line_break(text.data[text.size - 1])) {
        piece.data[piece.size] = '\n';
        text.size++;
    }
    /* A CR at the very end may be half of a CRLF. */
    bool half = !piece.last && text.size && text.data[text.size - 1] == '\r';
    size_t at = 0, end = line_start(text, 0, text.size - half);
    TRY(skip_header(stitcher, (Str){text.data, end}, worker->scratch, &at, err));
    TRY(hold_footer(stitcher, text, at, piece.last, &end, err));
    size_t whole_lines = end;
    if (!piece.last)
        end = at + reader_whole_records(stitcher->format->reader, str_slice(text, at, end));
    if (stitcher->seen.shape.width == 0)
        TRY(inspect(stitcher, (Str){text.data, end}, worker, &at, err));
    out->lines = str_slice(text, at, end);
    out->survey = SIMD_CALL(survey_text)((Str){text.data, end});
    out->shape = stitcher->seen.shape;
    out->anchor = text.data;
    out->line = stitcher->lines + 1;
    if (piece.last)
        return true;
    TRY(leave(&stitcher->decoded, str_skip(text, end)) ||
        refuse_length(place_at(stitcher, text, end), end < whole_lines, err));
    stitcher->lines += out->survey.line_ends;
    return true;
}

/* A character never spans a line break, so whole lines can be decoded side by side. */
static bool cut_lines(Stitcher *stitcher, Piece *piece, Buffer *joined, Error *err)
{
    if (!join(&stitcher->stored, piece, joined)) {
        piece->size = 0;
        return true;
    }
    Str text = {piece->data, piece->size};
    if (!piece->last)
        piece->size = line_start(text, 0, text.size);
    return leave(&stitcher->stored, str_skip(text, piece->size)) ||
           refuse_length((Location){.path = stitcher->path}, false, err);
}

static void decode(const Stitcher *stitcher, Piece *piece, Buffer *decoded)
{
    decoded->size = 0;
    buffer_reserve(decoded, PIECE_HEADROOM);
    decoded->size = PIECE_HEADROOM;
    reader_decode(stitcher->format->reader, (Str){piece->data, piece->size}, decoded);
    buffer_reserve(decoded, PIECE_SLACK);
    piece->data = decoded->data + PIECE_HEADROOM;
    piece->size = decoded->size - PIECE_HEADROOM;
}

static bool check_unbroken(const Stitcher *stitcher, Error *err)
{
    return !stitcher->broken || fail(err, ERROR_INTERRUPTED, "an earlier chunk failed");
}

static bool end_turn(Stitcher *stitcher, Seam *seam, bool well, Worker *worker)
{
    if (!well && seam == &stitcher->decoded)
        stitcher->broken = true;
    turnstile_leave(&seam->turnstile, worker);
    return well;
}

static void skip_turn(Stitcher *stitcher, Seam *seam, uint64_t number, Worker *worker)
{
    Error unused;
    if (turnstile_enter(&seam->turnstile, number, worker, &unused))
        end_turn(stitcher, seam, false, worker);
}

void stitcher_abandon(Stitcher *stitcher, uint64_t number, Worker *worker)
{
    if (stitcher->format->layout.encoding)
        skip_turn(stitcher, &stitcher->stored, number, worker);
    skip_turn(stitcher, &stitcher->decoded, number, worker);
}

bool stitcher_take(Stitcher *stitcher, Piece piece, Worker *worker, Records *out, Error *err)
{
    out->lines = STR_EMPTY;
    Str start = {piece.data, piece.size};
    if (piece.number == 0 && !file_check_magic(stitcher->format, stitcher->path, start, err)) {
        stitcher_abandon(stitcher, piece.number, worker);
        return false;
    }
    if (stitcher->format->layout.encoding) {
        TRY(turnstile_enter(&stitcher->stored.turnstile, piece.number, worker, err));
        if (!end_turn(stitcher, &stitcher->stored, cut_lines(stitcher, &piece, &out->joined, err),
                      worker)) {
            skip_turn(stitcher, &stitcher->decoded, piece.number, worker);
            return false;
        }
        decode(stitcher, &piece, &out->decoded);
    }
    TRY(turnstile_enter(&stitcher->decoded.turnstile, piece.number, worker, err));
    bool well = check_unbroken(stitcher, err) && cut_records(stitcher, piece, worker, out, err);
    return end_turn(stitcher, &stitcher->decoded, well, worker);
}
