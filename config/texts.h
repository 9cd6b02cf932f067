/* texts.h: the files that loading has read. Each is read once, so a set can be packed, handed to
 * another process and replayed: that process loads the same job, whatever is on the disk by now. */
#pragma once

#include "base/buffer.h"
#include "base/properties.h"

/* `Texts texts = {.arena = arena};` is empty, and reads from the disk. */
typedef struct Texts {
    Arena *arena;
    Properties files; /* By resolved path. A folder's listing is under its path and a slash. */
    bool sealed;      /* Replaying: what is not in `files` does not exist. */
} Texts;

/* The text ends in a NUL and has no byte order mark. `what` names its kind in messages. */
MUST_USE bool texts_read(Texts *texts, const char *path, const char *what, Str *out, Error *err);
/* The paths of the visible files in and below a folder that end in one of `endings` (which ends
 * with NULL) in any letter case. They are in byte order. */
MUST_USE bool texts_list(Texts *texts, const char *folder, const char *const *endings, Names *out,
                         Error *err);

/* Appends the set. Several packed sets in a row unpack as one. */
void texts_pack(const Texts *texts, Buffer *out);
/* Adds copies of the packed files, and seals the set. */
MUST_USE bool texts_unpack(Texts *texts, Str packed, Error *err);
