/* folders.h: the folders that runs share: those in the state folder, and feeds' directories. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Refuses another user's state folder if it is closed to the caller, and also if root would write
 * there: its owner could not replace the files that root leaves. */
MUST_USE bool state_check_user(const char *state, bool will_write, Error *err);
/* Makes a folder in the state folder, and the state folder too if need be. */
MUST_USE bool state_make_folder(const char *state, const char *name, Error *err);

/* One spelling for a directory however it is reached: local links are followed, as far as the
 * path exists. */
const char *directory_identity(Arena *arena, const char *directory);
