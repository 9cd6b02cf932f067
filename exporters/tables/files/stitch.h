/* stitch.h: from pieces of a file, cut anywhere and read side by side, to runs of whole records.
 *
 * Workers pass through in the order of their pieces. Each puts what the last one left before its
 * own bytes, leaves its unfinished record for the next, and learns the number of its first line.
 * Headers and footers come off on the way. All that is slow happens before or after. */
#pragma once

#include "tables/files/format.h"

#define PIECE_BYTES (256 * KIB)
#define PIECE_HEADROOM (16 * KIB)
#define PIECE_SLACK (LINES_SLACK + 1)

typedef struct Piece {
    char *data; /* Has PIECE_SLACK after it and, unless it is the first, PIECE_HEADROOM before. */
    size_t size;
    uint64_t number; /* In its file, from 0. */
    bool last;
} Piece;

typedef struct Seam {
    Turnstile turnstile;
    Buffer left;
    size_t next_try; /* A long record is looked at again only when it has doubled. */
} Seam;

/* One for each file that is being read. Set the first two members, and zero the rest. */
typedef struct Stitcher {
    const FileFormat *format;
    const char *path;
    Seam stored, decoded; /* The first is only for a file that is not in UTF-8. */
    uint64_t lines;       /* That have been handed out or skipped. */
    uint64_t header_lines;
    bool started, header_has_text, broken;
    Inspection seen;
} Stitcher;

void stitcher_close(Stitcher *stitcher);

typedef struct Records {
    Str lines; /* Perhaps none. */
    Survey survey;
    FileShape shape;
    const char *anchor;     /* A line start, at or before `lines`... */
    uint64_t line;          /* ...and its number. */
    Buffer decoded, joined; /* The caller's to keep between pieces, and to free. */
} Records;

/* Every piece must come through one of these, or the workers after it would wait for ever. */
MUST_USE bool stitcher_take(Stitcher *stitcher, Piece piece, Worker *worker, Records *out,
                            Error *err);
void stitcher_abandon(Stitcher *stitcher, uint64_t number, Worker *worker);
