/* lock.h: locks between the processes that share a state folder. The kernel releases one when its
 * process ends, however it ends. Take a job's lock before a directory's. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct Lock Lock;

typedef enum LockWait {
    LOCK_WAIT,
    LOCK_TRY, /* Leaves *out NULL if another process has it. */
} LockWait;

MUST_USE bool lock_job(const char *state, const char *job, LockWait wait, Lock **out, Error *err);
MUST_USE bool lock_directory(const char *state, const char *directory, Lock **out, Error *err);
MUST_USE bool lock_ledger(const char *state, Lock **out, Error *err); /* To make or upgrade it. */
MUST_USE bool lock_daemon(const char *state, Lock **out, Error *err); /* As with LOCK_TRY. */
void lock_release(Lock *lock);
DEFINE_OWNED(Lock, lock_release)

/* Refuses another user's state folder if it is closed to the caller, and also if root would write
 * there: its owner could not replace the files that root leaves. */
MUST_USE bool state_check_user(const char *state, bool will_write, Error *err);
/* Makes a folder in the state folder, and the state folder too if need be. */
MUST_USE bool state_make_folder(const char *state, const char *name, Error *err);

/* One spelling for a directory however it is reached: local links are followed, as far as the
 * path exists. */
const char *directory_identity(Arena *arena, const char *directory);
