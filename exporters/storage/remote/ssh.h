/* ssh.h: logs in to an SFTP server whose host key is known. The settings are:
 *     sftp.known_hosts   the path of a file in OpenSSH's format; required
 *     sftp.key           a private key's text, with sftp.passphrase if it has one
 *     sftp.password      tried after the key */
#pragma once

#include <libssh2.h>
#include <libssh2_sftp.h>

#include "base/on_demand/ssh2_symbols.h"
#include "base/properties.h"

/* Zeroed, it is not connected. It belongs to one thread at a time. */
typedef struct Ssh {
    int socket;
    LIBSSH2_SESSION *session;
    LIBSSH2_SFTP *sftp;
} Ssh;

/* `authority` is "user@host" or "user@host:port". On failure the caller still disconnects. */
MUST_USE bool ssh_connect(Ssh *ssh, Str authority, const Properties *settings, Error *err);
void ssh_disconnect(Ssh *ssh);
const char *ssh_last_error(const Ssh *ssh);
