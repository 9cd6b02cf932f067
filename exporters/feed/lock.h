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
