#include "storage/private_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/path.h"
#include "storage/storage.h"

#define OPEN_FOLDER (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

static bool remove_unless_empty(const char *path, Arena *arena, Error *err)
{
    OWNED(Storage) storage = NULL;
    FileList entries;
    TRY(storage_open(path, &(Properties){0}, &storage, err));
    TRY(storage_list(storage, path, arena, &entries, err));
    return !entries.count || storage_remove_tree(storage, path, err);
}

/* An empty one may be so new that its owner has yet to lock it, so it stays. */
static void remove_if_abandoned(const char *path, Arena *arena)
{
    struct stat status;
    Error ignored; /* Its janitor may be at work on it. */
    int folder = open(path, OPEN_FOLDER);
    if (folder < 0)
        return;
    if (fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
        flock(folder, LOCK_EX | LOCK_NB) == 0)
        remove_unless_empty(path, arena, &ignored);
    close(folder);
}

static void remove_abandoned(const char *parent, const char *kind)
{
    OWNED(Arena) arena = arena_new();
    DIR *listing = opendir(parent);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (str_starts_with(str_of(entry->d_name), str_of(kind)))
            remove_if_abandoned(path_join(arena, parent, entry->d_name), arena);
    closedir(listing);
}

/* It has a session of its own, so that what kills the run's process group spares it. */
static int spawn_janitor(PrivateFolder *folder, const char *farewell, int input)
{
    OWNED(char) script = memory_printf("trap '' HUP INT TERM; read -r line; %s; rm -rf -- \"$0\"",
                                       farewell ? farewell : ":");
    char *arguments[] = {"sh", "-c", script, folder->path, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    int code = posix_spawn(&folder->janitor, "/bin/sh", &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

static bool start_janitor(PrivateFolder *folder, const char *farewell)
{
    int ends[2];
    TRY(pipe2(ends, O_CLOEXEC) == 0);
    int code = spawn_janitor(folder, farewell, ends[0]);
    close(ends[0]);
    folder->lifeline = ends[1];
    errno = code;
    return code == 0;
}

bool private_folder_open(PrivateFolder *folder, const char *parent, const char *kind,
                         const char *farewell, Error *err)
{
    OWNED(char) path = memory_printf("%s/%sXXXXXX", parent, kind);
    remove_abandoned(parent, kind);
    if (!mkdtemp(path))
        return fail_errno(err, "could not make a folder in \"%s\"", parent);
    int lock = open(path, OPEN_FOLDER);
    *folder = (PrivateFolder){TAKE(path), lock, .lifeline = -1};
    if (lock >= 0 && flock(lock, LOCK_EX) == 0 && start_janitor(folder, farewell))
        return true;
    error_set_errno(err, "could not arrange for \"%s\" to be removed", folder->path);
    rmdir(folder->path);
    private_folder_close(folder);
    return false;
}

void private_folder_close(PrivateFolder *folder)
{
    if (!folder->path)
        return;
    if (folder->lifeline >= 0)
        close(folder->lifeline);
    while (folder->janitor && waitpid(folder->janitor, NULL, 0) < 0 && errno == EINTR) {}
    if (folder->lock >= 0)
        close(folder->lock);
    free(folder->path);
    *folder = (PrivateFolder){0};
}
