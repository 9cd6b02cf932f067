/* driver.h: what a kind of storage implements. Each call keeps the promise of its namesake in
 * storage.h. The structs below are the first members of a driver's own; storage.c fills in all but
 * `ops`. */
#pragma once

#include "storage/storage.h"

typedef struct StorageOps {
    bool seekable, appears_whole;
    uint64_t largest_rename; /* 0 for no limit. */
    bool (*stat)(Storage *self, const char *url, FileInfo *out, Error *err);
    bool (*list)(Storage *self, const char *url, Arena *arena, FileList *out, Error *err);
    bool (*make_directory)(Storage *self, const char *url, Error *err);
    bool (*rename)(Storage *self, const char *from, const char *to, bool replace, Error *err);
    bool (*remove)(Storage *self, const char *url, Error *err);
    bool (*sync_directory)(Storage *self, const char *url, Error *err); /* Optional. */

    bool (*open_file)(Storage *self, const char *url, const FileInfo *listed, InputFile **out,
                      Error *err);
    bool (*read)(InputFile *file, uint64_t offset, char *into, size_t size, Error *err);
    void (*close_input)(InputFile *file);

    bool (*create)(Storage *self, const char *url, FileAccess access, OutputFile **out, Error *err);
    bool (*write)(OutputFile *file, uint64_t offset, Str bytes, Error *err);
    bool (*finish)(OutputFile *file, Error *err);
    void (*close_output)(OutputFile *file);

    void (*free)(Storage *self);
} StorageOps;

struct Storage {
    const StorageOps *ops;
    char *root; /* The scheme and authority; empty for the local disk. */
};

struct InputFile {
    Storage *storage;
    char *url;
    FileInfo listed;
};

struct OutputFile {
    Storage *storage;
    char *url;
};

typedef bool StorageOpener(const char *url, const Properties *settings, Storage **out, Error *err);

StorageOpener local_storage_open, hdfs_storage_open, s3_storage_open, sftp_storage_open;

/* The error for a file that is no longer as it was listed. Always false. */
bool input_changed(const InputFile *file, Error *err);
