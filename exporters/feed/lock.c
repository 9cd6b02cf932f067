#include "feed/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/interrupt.h"
#include "base/log.h"
#include "base/path.h"

#define POLL_MS 5
#define QUIET_POLLS 200

struct Lock {
    int descriptor;
};

static bool make_folders(Arena *arena, const char *path, mode_t mode)
{
    if (mkdir(path, mode) == 0 || errno == EEXIST)
        return true;
    return errno == ENOENT && make_folders(arena, path_parent(arena, path), 0777) &&
           (mkdir(path, mode) == 0 || errno == EEXIST);
}

bool state_check_user(const char *state, bool will_write, Error *err)
{
    struct stat status;
    if (stat(state, &status) != 0 || status.st_uid == geteuid() ||
        (geteuid() == 0 ? !will_write : access(state, X_OK) == 0))
        return true;
    char text[4 * KIB];
    struct passwd entry, *owner = NULL;
    getpwuid_r(status.st_uid, &entry, text, sizeof text, &owner);
    OWNED(char) name =
        owner ? memory_printf("%s", owner->pw_name) : memory_printf("#%u", status.st_uid);
    fail(err, ERROR_REFUSED, "the state folder \"%s\" belongs to user \"%s\"", state, name);
    return error_hint(err,
                      "Put \"sudo -u '%s'\" before the command, use \"hivefeed trigger\", or name "
                      "settings of your own with --config.",
                      name);
}

bool state_make_folder(const char *state, const char *name, Error *err)
{
    TRY(state_check_user(state, true, err));
    OWNED(Arena) arena = arena_new();
    /* Reject files hold rows, so strangers are kept out of the whole folder. */
    if (make_folders(arena, state, 0770) &&
        make_folders(arena, path_join(arena, state, name), 0770))
        return true;
    fail_errno(err, "could not make the state folder \"%s\"", state);
    return error_hint(err, "Set \"state\" in the settings file, or XDG_STATE_HOME.");
}

static bool acquire(const char *state, const char *kind, const char *name, LockWait wait,
                    Lock **out, Error *err)
{
    TRY(state_make_folder(state, "locks", err));
    OWNED(char) path = memory_printf("%s/locks/%s-%016" PRIx64, state, kind,
                                     (uint64_t)XXH3_64bits(name, strlen(name)));
    OWNED(Lock) lock = NEW(Lock);
    lock->descriptor = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0666);
    if (lock->descriptor < 0)
        return fail_errno(err, "could not open lock file \"%s\"", path);
    /* Polled, so that a signal can end the wait. */
    for (uint64_t polls = 0; flock(lock->descriptor, LOCK_EX | LOCK_NB) != 0; polls++) {
        if (errno != EWOULDBLOCK)
            return fail_errno(err, "could not lock \"%s\"", path);
        if (wait == LOCK_TRY)
            return true;
        if (polls == QUIET_POLLS)
            log_notice("waiting for another run that is using %s \"%s\"", kind, name);
        TRY(interrupt_sleep(polls < QUIET_POLLS ? POLL_MS : 10 * POLL_MS, err));
    }
    *out = TAKE(lock);
    return true;
}

bool lock_job(const char *state, const char *job, LockWait wait, Lock **out, Error *err)
{
    return acquire(state, "job", job, wait, out, err);
}

bool lock_directory(const char *state, const char *directory, Lock **out, Error *err)
{
    OWNED(Arena) arena = arena_new();
    return acquire(state, "directory", directory_identity(arena, directory), LOCK_WAIT, out, err);
}

bool lock_ledger(const char *state, Lock **out, Error *err)
{
    return acquire(state, "ledger", "ledger.db", LOCK_WAIT, out, err);
}

bool lock_daemon(const char *state, Lock **out, Error *err)
{
    return acquire(state, "daemon", "", LOCK_TRY, out, err);
}

void lock_release(Lock *lock)
{
    if (lock->descriptor >= 0)
        close(lock->descriptor);
    free(lock);
}

const char *directory_identity(Arena *arena, const char *directory)
{
    if (directory[0] != '/' || !directory[1])
        return directory;
    OWNED(char) real = realpath(directory, NULL);
    if (real)
        return arena_strdup(arena, real);
    return path_join(arena, directory_identity(arena, path_parent(arena, directory)),
                     path_name(directory));
}
