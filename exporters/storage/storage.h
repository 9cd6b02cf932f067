/* storage.h: files on a local disk, HDFS, SFTP or S3, behind one interface.
 *
 * Every call takes a resolved URL or absolute path (see path_resolve()) that the storage serves.
 * Calls block, any thread may make them, and each is a fault_step(). Drivers: see driver.h. */
#pragma once

#include "base/buffer.h"
#include "base/properties.h"

typedef struct Storage Storage;
typedef struct InputFile InputFile;
typedef struct OutputFile OutputFile;

typedef enum FileKind { FILE_MISSING, FILE_REGULAR, FILE_DIRECTORY, FILE_OTHER } FileKind;

/* Links are followed; one that leads nowhere is FILE_OTHER. */
typedef struct FileInfo {
    const char *name; /* In a listing, the last part of the path. */
    FileKind kind;
    uint64_t size;
    int64_t modified_ns;
    uint64_t id; /* The inode or fileId; 0 if the storage has none. */
    bool is_link;
} FileInfo;

typedef ARRAY(FileInfo) FileList;

typedef struct FileAccess {
    uint32_t mode;     /* 0 leaves it to the umask or the server. */
    const char *group; /* Or NULL. */
} FileAccess;

/* Chooses the driver by the URL's scheme; connects only when first used. `settings` holds Hadoop's
 * properties and any credentials, and must outlive the storage. */
MUST_USE bool storage_open(const char *url, const Properties *settings, Storage **out, Error *err);
void storage_free(Storage *storage);
DEFINE_OWNED(Storage, storage_free)

bool storage_serves(const Storage *storage, const char *url); /* Same scheme and authority. */
bool storage_is_local(const Storage *storage);
/* True of S3: a file shows only once it is finished, and then replaces any other of its name. */
bool storage_appears_whole(const Storage *storage);

/* The size of the largest file that it can rename. */
uint64_t storage_largest_rename(const Storage *storage);

/* A missing file is no error: its kind is FILE_MISSING. */
MUST_USE bool storage_stat(Storage *storage, const char *url, FileInfo *out, Error *err);
/* In byte order of the names, hidden ones included. A missing directory is an error. */
MUST_USE bool storage_list(Storage *storage, const char *url, Arena *arena, FileList *out,
                           Error *err);
/* The same, but what is not a directory has no entries. */
MUST_USE bool storage_list_if_there(Storage *storage, const char *url, Arena *arena, FileList *out,
                                    Error *err);
/* With its parents; one that exists is fine. */
MUST_USE bool storage_make_directory(Storage *storage, const char *url, Error *err);
/* Of a file, in one step. Unless `replace` is set, an existing `to` is an error. */
MUST_USE bool storage_rename(Storage *storage, const char *from, const char *to, bool replace,
                             Error *err);
/* A file or an empty directory; a missing one is fine. */
MUST_USE bool storage_remove(Storage *storage, const char *url, Error *err);
MUST_USE bool storage_remove_tree(Storage *storage, const char *url, Error *err);
/* Makes the directory's renames, removals and new names survive a power loss. */
MUST_USE bool storage_sync_directory(Storage *storage, const char *url, Error *err);

/* Opens the file as `listed` describes it; input_check() fails if it is no longer that file. */
MUST_USE bool storage_open_file(Storage *storage, const char *url, const FileInfo *listed,
                                InputFile **out, Error *err);
/* Exactly `size` bytes: a file that has shrunk is an error. Workers may read side by side. Reads
 * are a few hundred KiB and move forward, so a remote driver fetches larger ranges ahead of them.
 */
MUST_USE bool input_read(InputFile *file, uint64_t offset, char *into, size_t size, Error *err);
MUST_USE bool input_check(InputFile *file, Error *err);
void input_close(InputFile *file);
DEFINE_OWNED(InputFile, input_close)

/* Creates the file, which must not exist. */
MUST_USE bool storage_create(Storage *storage, const char *url, FileAccess access, OutputFile **out,
                             Error *err);
/* If true, workers may write side by side at offsets that they have agreed. If not, they must take
 * turns, each write starting where the last one ended. */
bool output_is_seekable(const OutputFile *file);
MUST_USE bool output_write(OutputFile *file, uint64_t offset, Str bytes, Error *err);
/* Once true, every byte is stored and survives a power loss. */
MUST_USE bool output_finish(OutputFile *file, Error *err);
void output_close(OutputFile *file); /* Leaves an unfinished file for the caller to remove. */
DEFINE_OWNED(OutputFile, output_close)

/* For small files: markers, manifests and checksums. */
MUST_USE bool storage_read_all(Storage *storage, const char *url, size_t limit, Buffer *out,
                               Error *err);
MUST_USE bool storage_write_all(Storage *storage, const char *url, FileAccess access, Str bytes,
                                Error *err);
