/* magic.h: what the first bytes of a file say that it really is. */
#pragma once

#include "tables/files/format.h"

/* Fails if a file's first bytes show that it is not text in the table's encoding. */
MUST_USE bool file_check_magic(const FileFormat *format, const char *path, Str start, Error *err);
