/* digest.h: checksums, in hexadecimal. */
#pragma once

#include "feed/spec.h"

typedef struct evp_md_ctx_st Digest;

MUST_USE bool digest_new(Checksum kind, Digest **out, Error *err);
MUST_USE bool digest_add(Digest *digest, Str bytes, Error *err);
MUST_USE bool digest_finish(Digest *digest, Arena *arena, const char **out, Error *err);
void digest_free(Digest *digest);
DEFINE_OWNED(Digest, digest_free)

/* `info` is what storage_stat() gave for the file. */
MUST_USE bool digest_of_file(Storage *storage, const char *url, const FileInfo *info, Checksum kind,
                             Arena *arena, const char **out, Error *err);
/* The kind whose hexadecimal digests are as long as this one, or CHECKSUM_NONE. */
Checksum digest_kind(const char *digest);
