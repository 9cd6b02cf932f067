/* sftp.c: a partner's SFTP server as a Storage, on one connection that calls take turns on. A lost
 * connection is not made again: whoever retries opens the storage anew. */
#include <limits.h>
#include <uv.h>

#include "base/interrupt.h"
#include "base/path.h"
#include "base/value.h"
#include "storage/driver.h"
#include "storage/remote/ssh.h"

typedef struct Sftp {
    Storage base;
    const Properties *settings;
    uv_mutex_t lock;
    Ssh ssh;
} Sftp;

typedef struct SftpInput {
    InputFile base;
    LIBSSH2_SFTP_HANDLE *handle;
} SftpInput;

typedef struct SftpOutput {
    OutputFile base;
    LIBSSH2_SFTP_HANDLE *handle;
} SftpOutput;

/* `OWNED(Sftp) sftp = take_turn(storage);` holds the connection until its scope ends. */
static Sftp *take_turn(Storage *storage)
{
    uv_mutex_lock(&((Sftp *)storage)->lock);
    return (Sftp *)storage;
}

static void end_turn(Sftp *sftp)
{
    uv_mutex_unlock(&sftp->lock);
}

DEFINE_OWNED(Sftp, end_turn)
DEFINE_OWNED(LIBSSH2_SFTP_HANDLE, libssh2_sftp_close_handle)

static bool connect_once(Sftp *self, Error *err)
{
    if (self->ssh.sftp ||
        ssh_connect(&self->ssh, url_authority(self->base.root), self->settings, err))
        return true;
    ssh_disconnect(&self->ssh);
    return false;
}

/* As in curl, "/~/" starts a path in the user's home. */
static const char *remote_path(const char *url)
{
    const char *path = url_path(url);
    if (strcmp(path, "/~") == 0)
        return ".";
    return str_starts_with(str_of(path), STR("/~/")) ? path + 3 : path;
}

/* The server's own status, or LIBSSH2_FX_NO_CONNECTION if it gave none. */
static unsigned long last_status(const Sftp *self)
{
    bool answered = libssh2_session_last_errno(self->ssh.session) == LIBSSH2_ERROR_SFTP_PROTOCOL;
    return answered ? libssh2_sftp_last_error(self->ssh.sftp) : LIBSSH2_FX_NO_CONNECTION;
}

static bool is_missing(const Sftp *self)
{
    return last_status(self) == LIBSSH2_FX_NO_SUCH_FILE ||
           last_status(self) == LIBSSH2_FX_NO_SUCH_PATH;
}

static bool report(const Sftp *self, const char *verb, const char *url, Error *err)
{
    unsigned long status = last_status(self);
    if (status == LIBSSH2_FX_NO_CONNECTION)
        return fail(err, ERROR_TRANSIENT, "could not %s \"%s\": %s", verb, url,
                    ssh_last_error(&self->ssh));
    if (is_missing(self) || status == LIBSSH2_FX_PERMISSION_DENIED)
        return fail(err, ERROR_REFUSED, "could not %s \"%s\": %s", verb, url,
                    is_missing(self) ? "No such file or directory" : "Permission denied");
    fail(err, ERROR_TRANSIENT, "could not %s \"%s\": the server answered with SFTP status %lu",
         verb, url, status);
    return error_detail(err, "Servers give no reason. The name may be taken, or the disk full.");
}

static void describe(const LIBSSH2_SFTP_ATTRIBUTES *attributes, FileInfo *out)
{
    unsigned long mode = attributes->permissions;
    bool typed =
        (attributes->flags & LIBSSH2_SFTP_ATTR_PERMISSIONS) && (mode & LIBSSH2_SFTP_S_IFMT);
    out->kind = !typed || LIBSSH2_SFTP_S_ISREG(mode) ? FILE_REGULAR
                : LIBSSH2_SFTP_S_ISDIR(mode)         ? FILE_DIRECTORY
                                                     : FILE_OTHER;
    out->size = attributes->filesize;
    out->modified_ns = (int64_t)(uint32_t)attributes->mtime * NANOS_PER_SECOND;
}

static bool look_at(Sftp *self, const char *url, FileInfo *out, Error *err)
{
    const char *path = remote_path(url);
    LIBSSH2_SFTP_ATTRIBUTES attributes = {0};
    if (libssh2_sftp_stat_ex(self->ssh.sftp, path, (unsigned)strlen(path), LIBSSH2_SFTP_STAT,
                             &attributes) != 0)
        return is_missing(self) || report(self, "look at", url, err);
    describe(&attributes, out);
    return true;
}

static bool sftp_stat(Storage *storage, const char *url, FileInfo *out, Error *err)
{
    OWNED(Sftp) self = take_turn(storage);
    return connect_once(self, err) && look_at(self, url, out, err);
}

static LIBSSH2_SFTP_HANDLE *open_handle(Sftp *self, const char *url, unsigned long flags, long mode,
                                        int kind)
{
    const char *path = remote_path(url);
    return libssh2_sftp_open_ex(self->ssh.sftp, path, (unsigned)strlen(path), flags, mode, kind);
}

static bool sftp_list(Storage *storage, const char *url, Arena *arena, FileList *out, Error *err)
{
    OWNED(Sftp) self = take_turn(storage);
    TRY(connect_once(self, err));
    OWNED(LIBSSH2_SFTP_HANDLE) directory = open_handle(self, url, 0, 0, LIBSSH2_SFTP_OPENDIR);
    for (int size = -1; size;) {
        char name[PATH_MAX];
        LIBSSH2_SFTP_ATTRIBUTES attributes = {0};
        size = directory ? libssh2_sftp_readdir(directory, name, sizeof name, &attributes) : -1;
        if (size < 0)
            return report(self, "list directory", url, err);
        FileInfo info = {.name = arena_cstr(arena, (Str){name, (size_t)size})};
        describe(&attributes, &info);
        if (size && strcmp(info.name, ".") != 0 && strcmp(info.name, "..") != 0 &&
            !strchr(info.name, '/'))
            ARRAY_PUSH(arena, out, info);
    }
    return true;
}

static bool make_with_parents(Sftp *self, const char *url, Arena *arena, Error *err)
{
    FileInfo info = {0};
    TRY(look_at(self, url, &info, err));
    if (info.kind != FILE_MISSING)
        return true;
    const char *parent = path_parent(arena, url), *path = remote_path(url);
    TRY(strcmp(parent, url) == 0 || make_with_parents(self, parent, arena, err));
    return libssh2_sftp_mkdir_ex(self->ssh.sftp, path, (unsigned)strlen(path), 0777) == 0 ||
           report(self, "create directory", url, err);
}

static bool sftp_make_directory(Storage *storage, const char *url, Error *err)
{
    OWNED(Sftp) self = take_turn(storage);
    OWNED(Arena) arena = arena_new();
    return connect_once(self, err) && make_with_parents(self, url, arena, err);
}

static bool remove_path(Sftp *self, const char *url, Error *err)
{
    const char *path = remote_path(url);
    unsigned size = (unsigned)strlen(path);
    if (libssh2_sftp_unlink_ex(self->ssh.sftp, path, size) == 0 || is_missing(self))
        return true;
    report(self, "remove", url, err);
    return libssh2_sftp_rmdir_ex(self->ssh.sftp, path, size) == 0;
}

static bool sftp_remove(Storage *storage, const char *url, Error *err)
{
    OWNED(Sftp) self = take_turn(storage);
    return connect_once(self, err) && remove_path(self, url, err);
}

/* The protocol's rename never replaces, so for a moment the name is then missing. */
static bool sftp_rename(Storage *storage, const char *from, const char *to, bool replace,
                        Error *err)
{
    OWNED(Sftp) self = take_turn(storage);
    FileInfo target = {0}, source = {0};
    TRY(connect_once(self, err) && look_at(self, to, &target, err));
    if (target.kind != FILE_MISSING) {
        TRY(look_at(self, from, &source, err));
        if (!replace || source.kind == FILE_MISSING)
            return fail(err, ERROR_REFUSED, "cannot rename \"%s\" to \"%s\": it exists", from, to);
        TRY(remove_path(self, to, err));
    }
    const char *old_path = remote_path(from), *new_path = remote_path(to);
    return libssh2_sftp_rename_ex(self->ssh.sftp, old_path, (unsigned)strlen(old_path), new_path,
                                  (unsigned)strlen(new_path), 0) == 0 ||
           report(self, "rename", from, err);
}

static bool sftp_open_file(Storage *storage, const char *url, UNUSED const FileInfo *listed,
                           InputFile **out, Error *err)
{
    OWNED(Sftp) self = take_turn(storage);
    TRY(connect_once(self, err));
    LIBSSH2_SFTP_HANDLE *handle =
        open_handle(self, url, LIBSSH2_FXF_READ, 0, LIBSSH2_SFTP_OPENFILE);
    if (!handle)
        return report(self, "open file", url, err);
    SftpInput *file = NEW(SftpInput);
    file->handle = handle;
    *out = &file->base;
    return true;
}

static bool sftp_read(InputFile *file, uint64_t offset, char *into, size_t size, Error *err)
{
    OWNED(Sftp) self = take_turn(file->storage);
    LIBSSH2_SFTP_HANDLE *handle = ((SftpInput *)file)->handle;
    if (libssh2_sftp_tell64(handle) != offset) /* Seeking drops what libssh2 has read ahead. */
        libssh2_sftp_seek64(handle, offset);
    for (size_t done = 0; done < size;) {
        ssize_t count = libssh2_sftp_read(handle, into + done, size - done);
        if (count <= 0)
            return count ? report(self, "read file", file->url, err) : input_changed(file, err);
        done += (size_t)count;
    }
    return true;
}

static void sftp_close_input(InputFile *file)
{
    OWNED(Sftp) self = take_turn(file->storage);
    libssh2_sftp_close_handle(((SftpInput *)file)->handle);
    free(file);
}

static bool sftp_create(Storage *storage, const char *url, FileAccess access, OutputFile **out,
                        Error *err)
{
    OWNED(Sftp) self = take_turn(storage);
    TRY(connect_once(self, err));
    unsigned long flags = LIBSSH2_FXF_WRITE | LIBSSH2_FXF_CREAT | LIBSSH2_FXF_EXCL;
    LIBSSH2_SFTP_HANDLE *handle =
        open_handle(self, url, flags, access.mode ? access.mode : 0666, LIBSSH2_SFTP_OPENFILE);
    if (!handle)
        return report(self, "create file", url, err);
    /* The server has applied its umask. Many let no client change a mode, and then theirs stands.
     */
    LIBSSH2_SFTP_ATTRIBUTES mode = {.flags = LIBSSH2_SFTP_ATTR_PERMISSIONS,
                                    .permissions = access.mode};
    if (access.mode)
        libssh2_sftp_fstat_ex(handle, &mode, true);
    SftpOutput *file = NEW(SftpOutput);
    file->handle = handle;
    *out = &file->base;
    return true;
}

static bool sftp_write(OutputFile *file, UNUSED uint64_t offset, Str bytes, Error *err)
{
    OWNED(Sftp) self = take_turn(file->storage);
    while (bytes.size) {
        TRY(interrupt_check(err));
        ssize_t count = libssh2_sftp_write(((SftpOutput *)file)->handle, bytes.data, bytes.size);
        if (count < 0)
            return report(self, "write file", file->url, err);
        bytes = str_skip(bytes, (size_t)count);
    }
    return true;
}

/* Many servers store a file only as it closes, so the answer to that counts. Few can sync. */
static bool sftp_finish(OutputFile *file, Error *err)
{
    OWNED(Sftp) self = take_turn(file->storage);
    SftpOutput *output = (SftpOutput *)file;
    libssh2_sftp_fsync(output->handle);
    return libssh2_sftp_close_handle(TAKE(output->handle)) == 0 ||
           report(self, "write file", file->url, err);
}

static void sftp_close_output(OutputFile *file)
{
    OWNED(Sftp) self = take_turn(file->storage);
    if (((SftpOutput *)file)->handle)
        libssh2_sftp_close_handle(((SftpOutput *)file)->handle);
    free(file);
}

static void sftp_free(Storage *storage)
{
    Sftp *self = (Sftp *)storage;
    ssh_disconnect(&self->ssh);
    uv_mutex_destroy(&self->lock);
    free(self);
}

static const StorageOps sftp_ops = {
    .stat = sftp_stat,
    .list = sftp_list,
    .make_directory = sftp_make_directory,
    .rename = sftp_rename,
    .remove = sftp_remove,
    .open_file = sftp_open_file,
    .read = sftp_read,
    .close_input = sftp_close_input,
    .create = sftp_create,
    .write = sftp_write,
    .finish = sftp_finish,
    .close_output = sftp_close_output,
    .free = sftp_free,
};

bool sftp_storage_open(UNUSED const char *url, const Properties *settings, Storage **out,
                       UNUSED Error *err)
{
    Sftp *self = NEW(Sftp);
    self->base.ops = &sftp_ops;
    self->settings = settings;
    uv_mutex_init(&self->lock);
    *out = &self->base;
    return true;
}
