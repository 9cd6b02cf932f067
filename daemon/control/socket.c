#include "daemon/control/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/on_demand/systemd_symbols.h"
#include "base/path.h"

typedef enum Action { BIND, CONNECT } Action;

/* An address holds 107 bytes, so a longer path is reached through its open folder. */
static bool act_at(int descriptor, Action action, const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const int room = sizeof address.sun_path;
    int folder = -1, size = snprintf(address.sun_path, room, "%s", path);
    if (size >= room) {
        OWNED(Arena) arena = arena_new();
        if ((folder = open(path_parent(arena, path), O_PATH | O_CLOEXEC)) < 0)
            return false;
        size = snprintf(address.sun_path, room, "/proc/self/fd/%d/%s", folder, path_name(path));
    }
    errno = ENAMETOOLONG;
    const struct sockaddr *generic = (const struct sockaddr *)&address;
    bool ok = size < room && (action == BIND ? bind(descriptor, generic, sizeof address)
                                             : connect(descriptor, generic, sizeof address)) == 0;
    if (folder >= 0)
        close(folder);
    return ok;
}

/* Leaves errno as the failure set it. */
static int open_socket(Action action, const char *path)
{
    int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0 || act_at(descriptor, action, path))
        return descriptor;
    close(descriptor);
    return -1;
}

bool socket_connect(const char *path, int *descriptor, Error *err)
{
    *descriptor = open_socket(CONNECT, path);
    if (*descriptor >= 0 || errno == ENOENT || errno == ECONNREFUSED)
        return true;
    fail_errno(err, "could not connect to socket \"%s\"", path);
    return errno == EACCES &&
           error_hint(err, "Only the daemon's user and the socket's group may use it.");
}

static bool remove_dead_socket(const char *path, Error *err)
{
    struct stat status;
    int other;
    if (lstat(path, &status) != 0)
        return true;
    if (!S_ISSOCK(status.st_mode))
        return fail(err, ERROR_REFUSED, "cannot make socket \"%s\": another file has that name",
                    path);
    TRY(socket_connect(path, &other, err));
    if (other < 0)
        return unlink(path) == 0 || fail_errno(err, "could not remove socket \"%s\"", path);
    close(other);
    return fail(err, ERROR_REFUSED, "another daemon is listening on socket \"%s\"", path);
}

/* Nobody can connect before listen(), so the mode is set in time. */
static bool make_socket(const char *path, ControlSocket *out, Error *err)
{
    OWNED(Arena) arena = arena_new();
    TRY(remove_dead_socket(path, err));
    if (mkdir(path_parent(arena, path), 0755) != 0 && errno != EEXIST)
        return fail_errno(err, "could not make the folder of socket \"%s\"", path);
    out->descriptor = open_socket(BIND, path);
    return (out->descriptor >= 0 && chown(path, (uid_t)-1, out->group) == 0 &&
            chmod(path, 0660) == 0 && listen(out->descriptor, SOMAXCONN) == 0) ||
           fail_errno(err, "could not make socket \"%s\"", path);
}

static bool inherit_socket(const char *path, int count, ControlSocket *out, Error *err)
{
    struct stat status;
    if (count != 1 || sd_is_socket_unix(SD_LISTEN_FDS_START, SOCK_STREAM, 1, path, 0) <= 0) {
        fail(err, ERROR_USAGE, "the socket that systemd passed is not \"%s\"", path);
        return error_hint(err, "Make ListenStream= in hivefeed.socket and \"socket\" in the "
                               "settings file the same.");
    }
    if (stat(path, &status) != 0)
        return fail_errno(err, "could not find socket \"%s\"", path);
    *out = (ControlSocket){SD_LISTEN_FDS_START, status.st_gid, .is_inherited = true};
    return true;
}

bool socket_listen(const char *path, const char *group, ControlSocket *out, Error *err)
{
    int passed = sd_listen_fds(true);
    if (passed > 0)
        return inherit_socket(path, passed, out, err);
    const struct group *entry = group ? getgrnam(group) : NULL;
    if (group && !entry)
        return fail(err, ERROR_USAGE, "the socket's group \"%s\" does not exist", group);
    *out = (ControlSocket){.group = entry ? entry->gr_gid : getegid()};
    return make_socket(path, out, err);
}

DEFINE_OWNED(gid_t, free)

static bool peer_is_in_group(int connection, gid_t group)
{
    socklen_t size = NGROUPS_MAX * sizeof(gid_t);
    OWNED(gid_t) groups = memory_alloc(size);
    if (getsockopt(connection, SOL_SOCKET, SO_PEERGROUPS, groups, &size) != 0)
        return false;
    for (size_t i = 0; i < size / sizeof(gid_t); i++)
        if (groups[i] == group)
            return true;
    return false;
}

bool socket_admit(const ControlSocket *socket, int connection, uid_t *uid, Error *err)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return fail_errno(err, "could not tell who is calling");
    *uid = peer.uid;
    if (peer.uid == 0 || peer.uid == geteuid() || peer.gid == socket->group ||
        peer_is_in_group(connection, socket->group))
        return true;
    fail(err, ERROR_REFUSED, "user %u may not use this daemon", peer.uid);
    return error_hint(err, "Only the daemon's user and the socket's group may.");
}
