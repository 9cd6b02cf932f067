#include "feed/folders.h"

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"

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
