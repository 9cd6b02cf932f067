#include "feed/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/interrupt.h"
#include "base/log.h"
#include "feed/folders.h"

#define POLL_MS 5
#define QUIET_POLLS 200

struct Lock {
    int descriptor;
};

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
