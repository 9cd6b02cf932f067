#include "feed/expiry.h"

#include "base/path.h"
#include "feed/delivery/record.h"
#include "feed/ledger_sql.h"
#include "feed/lock.h"
#include "feed/publication.h"
#include "values/instant.h"

typedef struct Expired {
    int64_t run, number, size;
    const char *directory, *name;
} Expired;

static bool expire(Ledger *ledger, const Expired *file, const Properties *settings, Error *err)
{
    OWNED(Arena) arena = arena_new();
    OWNED(Storage) storage = NULL;
    OWNED(Lock) lock = NULL;
    const SqlValue *key = SQL_ARGS(SQL_INT(file->run), SQL_INT(file->number));
    int64_t present;
    FileInfo info;
    TRY(lock_directory(ledger_folder(ledger), file->directory, &lock, err));
    TRY(ledger_query_int(ledger, "SELECT present FROM files WHERE run = ? AND number = ?", key,
                         &present, err));
    TRY(storage_open(file->directory, settings, &storage, err));
    TRY(storage_stat(storage, path_join(arena, file->directory, file->name), &info, err));
    if (present && info.kind == FILE_REGULAR && info.size == (uint64_t)file->size)
        TRY(remove_published(storage, file->directory, file->name, err));
    return ledger_execute(ledger, "UPDATE files SET present = 0 WHERE run = ? AND number = ?", key,
                          err);
}

bool expire_files(Ledger *ledger, const Run *run, uint64_t keep_ms, const Properties *settings,
                  Error *err)
{
    OWNED(Arena) arena = arena_new();
    OWNED(Rows) rows = NULL;
    ARRAY(Expired) files = {0};
    /* Backwards, so that a done file goes before the files that it vouches for. */
    TRY(ledger_query(
        ledger,
        "SELECT run, number, size, files.directory, name"
        " FROM runs CROSS JOIN files ON run = id"
        " WHERE job = ? AND state = 'succeeded' AND id != ? AND finished_ms < ?"
        " AND present AND NOT EXISTS (SELECT 1 FROM deliveries"
        "  WHERE deliveries.run = id AND " DELIVERY_IS_OWED ")"
        " ORDER BY run, number DESC",
        SQL_ARGS(SQL_TEXT(run->job), SQL_INT(run->id), SQL_INT(instant_now() - (int64_t)keep_ms)),
        &rows, err));
    while (rows_next(rows))
        ARRAY_PUSH(arena, &files,
                   (Expired){rows_int(rows, 0), rows_int(rows, 1), rows_int(rows, 2),
                             rows_text(rows, 3, arena), rows_text(rows, 4, arena)});
    TRY(rows_end(rows, err));
    for (size_t i = 0; i < files.count; i++)
        TRY(expire(ledger, &files.items[i], settings, err));
    return true;
}
