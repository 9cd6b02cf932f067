/* format.h: how the files of one table or partition are written. */
#pragma once

#include "formats/reader.h"
#include "tables/table.h"

typedef struct FileFormat {
    const TableStorage *stored;
    Reader *reader;
    FileLayout layout;
    int64_t header_lines, footer_lines;
    bool like_hive;
} FileFormat;

/* The formats that one scan has met. Thousands of partitions usually share one. */
typedef struct FileFormats {
    ReadRequest request; /* But for the SerDe and its properties. */
    Arena *arena;
    ARRAY(FileFormat *) known;
} FileFormats;

FileFormats file_formats_new(const TableDef *table, const WantedColumn *wanted, size_t wanted_count,
                             Runtime *runtime, Arena *arena);
MUST_USE bool file_formats_get(FileFormats *formats, const TableStorage *stored,
                               const FileFormat **out, Error *err);
void file_formats_close(FileFormats *formats);
