#include "feed/delivery/transfer.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/path.h"
#include "feed/folders.h"
#include "feed/ledger_sql.h"

typedef struct Transfer {
    Arena *arena;
    Ledger *ledger;
    Delivery *delivery;
    Parcel *parcel;
    const Destination *destination;
    Storage *storage;
    const char *folder;
    const char *writing; /* The URL that `output` is for. */
    OutputFile *output;
} Transfer;

static const ParcelFile *next_file(const Transfer *self)
{
    return &self->parcel->files.items[self->delivery->sent];
}

static const char *url_of(const Transfer *self, const char *name)
{
    return path_join(self->arena, self->folder, name);
}

static bool enter(Transfer *self, Stage stage, Error *err)
{
    Delivery next = *self->delivery;
    next.stage = stage;
    TRY(delivery_save(self->ledger, &next, err));
    *self->delivery = next;
    return true;
}

void transfer_advance(Delivery *delivery)
{
    delivery->sent++;
    delivery->stage = STAGE_UNSEEN;
    delivery->temporary = NULL;
}

static bool arrive(Transfer *self, Error *err)
{
    transfer_advance(self->delivery);
    return delivery_save(self->ledger, self->delivery, err);
}

static bool wait_for_person(Transfer *self, const char *why, Error *err)
{
    int64_t run = self->delivery->run;
    self->delivery->state = DELIVERY_UNKNOWN;
    fail(err, ERROR_REFUSED, "it is not known whether \"%s\" arrived", next_file(self)->file.name);
    error_set_detail(err, "%s", why);
    return error_hint(err,
                      "Ask the partner. If they have it, go on with \"hivefeed resend %" PRId64
                      " --arrived\"; if not, with \"hivefeed resend %" PRId64 "\".",
                      run, run);
}

static bool give_up_looking(Transfer *self, const char *why, Error *err)
{
    return self->destination->when_unsure == WHEN_UNSURE_SEND ? enter(self, STAGE_PARTIAL, err)
                                                              : wait_for_person(self, why, err);
}

/* An earlier attempt ended between recording its last step and hearing how that went. */
static bool settle_doubt(Transfer *self, Error *err)
{
    const Delivery *delivery = self->delivery;
    const char *target = url_of(self, next_file(self)->file.name);
    FileInfo info;
    bool is_copy;
    if (delivery->stage == STAGE_RENAMING) {
        TRY(storage_stat(self->storage, url_of(self, delivery->temporary), &info, err));
        if (info.kind != FILE_MISSING)
            return enter(self, STAGE_UNSEEN, err);
    }
    TRY(storage_stat(self->storage, target, &info, err));
    if (!parcel_is_copy(self->parcel, next_file(self), self->storage, target, &info, &is_copy, err))
        return err->kind == ERROR_REFUSED &&
               give_up_looking(self,
                               "The transfer was cut off at its last step. A file of that name "
                               "and size is there, but cannot be read back.",
                               err);
    if (is_copy)
        return arrive(self, err);
    if (info.kind != FILE_MISSING)
        return enter(self, delivery->stage == STAGE_RENAMING ? STAGE_UNSEEN : STAGE_PARTIAL, err);
    return give_up_looking(self,
                           "The transfer was cut off at its last step and the file is not there, "
                           "so either it never appeared or the partner has collected it.",
                           err);
}

static bool is_stale(const Delivery *delivery, const char *wanted)
{
    for (Str rest = str_of(delivery->stale ? delivery->stale : ""), name;
         str_split(&rest, '\n', &name);)
        if (str_equal(name, str_of(wanted)))
            return true;
    return false;
}

/* A run replaces there what it replaced here. Any other file of the name may be one that the
 * partner has yet to collect. */
static bool may_replace(const Transfer *self, const FeedFile *file, bool *out, Error *err)
{
    const Delivery *delivery = self->delivery;
    int64_t later = 0;
    TRY(!delivery->is_repeat ||
        ledger_query_int(self->ledger,
                         "SELECT run FROM deliveries CROSS JOIN files USING (run) WHERE run > ?"
                         " AND destination = ? AND folder = ? AND name = ? AND number < sent"
                         " AND role = 'data'",
                         SQL_ARGS(SQL_INT(delivery->run), SQL_TEXT(delivery->route.destination),
                                  SQL_TEXT(delivery->route.folder), SQL_TEXT(file->name)),
                         &later, err));
    *out = self->destination->replace || file->role == ROLE_DONE ||
           (delivery->is_repeat ? !later : file->replaces || is_stale(delivery, file->name));
    return true;
}

static bool check_names(const Transfer *self, Error *err)
{
    const Delivery *delivery = self->delivery;
    size_t first = delivery->sent + (delivery->stage == STAGE_PARTIAL);
    for (size_t i = first; i < self->parcel->files.count; i++) {
        const FeedFile *file = &self->parcel->files.items[i].file;
        FileInfo info;
        bool is_free;
        TRY(storage_stat(self->storage, url_of(self, file->name), &info, err));
        is_free = info.kind == FILE_MISSING;
        TRY(is_free || may_replace(self, file, &is_free, err));
        if (is_free)
            continue;
        fail(err, ERROR_REFUSED, "file \"%s\" is already there", url_of(self, file->name));
        return error_hint(err, "It is sent once that one is collected or removed. To write over "
                               "such files, give the destination \"replace: true\".");
    }
    return true;
}

static bool remove_if_there(const Transfer *self, const char *url, Error *err)
{
    /* A server that forbids removing says so even of a file that is missing. */
    FileInfo info;
    return storage_stat(self->storage, url, &info, err) &&
           (info.kind == FILE_MISSING || storage_remove(self->storage, url, err));
}

static bool remove_old_files(const Transfer *self, Error *err)
{
    const FeedFile *last = &self->parcel->files.items[self->parcel->files.count - 1].file;
    TRY(last->role != ROLE_DONE || remove_if_there(self, url_of(self, last->name), err));
    const char *stale = self->delivery->stale;
    for (Str rest = str_of(stale ? stale : ""), name; stale && str_split(&rest, '\n', &name);)
        TRY(remove_if_there(self, url_of(self, arena_cstr(self->arena, name)), err));
    return true;
}

static bool write_piece(void *context, FilePiece piece, Error *err)
{
    Transfer *self = context;
    bool shows_it = piece.is_last && !self->delivery->temporary;
    bool shows_at_finish = storage_appears_whole(self->storage);
    /* Creating an empty file is what shows it. */
    TRY(!shows_it || shows_at_finish || piece.bytes.size || enter(self, STAGE_FINISHING, err));
    TRY(self->output || storage_create(self->storage, self->writing, self->destination->access,
                                       &self->output, err));
    TRY(!shows_it || shows_at_finish || !piece.bytes.size || enter(self, STAGE_FINISHING, err));
    TRY(output_write(self->output, piece.offset, piece.bytes, err));
    TRY(!shows_it || !shows_at_finish || enter(self, STAGE_FINISHING, err));
    return !piece.is_last || output_finish(self->output, err);
}

static bool write_file(Transfer *self, const char *url, Error *err)
{
    self->writing = url;
    bool ok = parcel_read(self->parcel, next_file(self), write_piece, self, err);
    output_close(TAKE(self->output));
    return ok;
}

static const char *temporary_name(const Transfer *self)
{
    const char *name = next_file(self)->file.name;
    if (self->destination->temporary_suffix)
        return arena_printf(self->parcel->arena, "%s%s", name, self->destination->temporary_suffix);
    return arena_printf(self->parcel->arena, "%.*s" HIDDEN_PREFIX "%.8s-%" PRId64 "-%zu.tmp",
                        (int)(path_name(name) - name), name, ledger_id(self->ledger),
                        self->delivery->run, self->delivery->sent);
}

static bool send_and_rename(Transfer *self, const char *target, Error *err)
{
    const FeedFile *file = &next_file(self)->file;
    self->delivery->temporary = temporary_name(self);
    const char *temporary = url_of(self, self->delivery->temporary);
    FileInfo info;
    bool replace;
    TRY(may_replace(self, file, &replace, err));
    TRY(remove_if_there(self, temporary, err) && write_file(self, temporary, err));
    TRY(storage_stat(self->storage, temporary, &info, err));
    if (info.kind == FILE_MISSING)
        return wait_for_person(self,
                               "It was taken away under its temporary name. A partner that takes "
                               "every file needs \"temporary_name: false\".",
                               err);
    if (info.size != file->size)
        return fail(err, ERROR_TRANSIENT,
                    "the server kept %" PRIu64 " of %" PRIu64 " bytes of \"%s\"", info.size,
                    file->size, file->name);
    return enter(self, STAGE_RENAMING, err) &&
           storage_rename(self->storage, temporary, target, replace, err);
}

static bool send_file(Transfer *self, Error *err)
{
    const char *target = url_of(self, next_file(self)->file.name);
    const char *folder = path_parent(self->arena, target);
    if (storage_appears_whole(self->storage))
        return write_file(self, target, err);
    TRY(storage_make_directory(self->storage, folder, err));
    if (self->delivery->stage == STAGE_PARTIAL || !self->destination->temporary_name)
        TRY(remove_if_there(self, target, err));
    self->delivery->temporary = NULL;
    TRY(self->destination->temporary_name
            ? enter(self, STAGE_UNSEEN, err) && send_and_rename(self, target, err)
            : enter(self, STAGE_PARTIAL, err) && write_file(self, target, err));
    /* The file has arrived whatever this says, and must not be sent again. */
    Error problem;
    if (!storage_sync_directory(self->storage, folder, &problem))
        log_error_as_warning(&problem);
    return true;
}

/* While the server still answers, what it shows proves that the failed step had no effect. Later,
 * when a partner has swept up, nothing would. */
static bool take_back(Transfer *self, bool was_refused, Error *err)
{
    const Delivery *delivery = self->delivery;
    FileInfo info;
    if (storage_appears_whole(self->storage))
        return !was_refused || enter(self, STAGE_UNSEEN, err);
    if (!delivery->temporary && delivery->stage == STAGE_UNSEEN)
        return true;
    const char *url =
        url_of(self, delivery->temporary ? delivery->temporary : next_file(self)->file.name);
    TRY(storage_stat(self->storage, url, &info, err));
    if (info.kind == FILE_MISSING && (delivery->temporary || !was_refused))
        return true;
    return enter(self, delivery->temporary ? STAGE_UNSEEN : STAGE_PARTIAL, err) &&
           remove_if_there(self, url, err);
}

static bool send_rest(Transfer *self, Error *err)
{
    Delivery *delivery = self->delivery;
    TRY(delivery->stage < STAGE_FINISHING || settle_doubt(self, err));
    TRY(parcel_check(self->parcel, delivery->sent, err) && check_names(self, err));
    TRY(delivery->sent || remove_old_files(self, err));
    while (delivery->sent < self->parcel->files.count) {
        if (!send_file(self, err)) {
            Error problem;
            if (!take_back(self, err->kind == ERROR_REFUSED, &problem))
                log_notice("could not tidy up after the failure: %s", problem.message);
            return false;
        }
        TRY(arrive(self, err));
    }
    return true;
}

bool transfer_attempt(Ledger *ledger, Delivery *delivery, Parcel *parcel,
                      const Destination *destination, const Properties *hadoop, Error *err)
{
    OWNED(Arena) arena = arena_new();
    OWNED(Storage) storage = NULL;
    const char *folder = *delivery->route.folder
                             ? path_join(arena, destination->url, delivery->route.folder)
                             : destination->url;
    if (strcmp(directory_identity(arena, folder), directory_identity(arena, parcel->directory)) ==
        0)
        return fail(err, ERROR_USAGE, "\"%s\" is the feed's own directory", folder);
    TRY(destination_open(destination, hadoop, arena, &storage, err));
    return send_rest(&(Transfer){arena, ledger, delivery, parcel, destination, storage, folder},
                     err);
}
