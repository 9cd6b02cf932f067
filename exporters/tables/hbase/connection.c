#include "tables/hbase/connection.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/big_endian.h"
#include "base/interrupt.h"
#include "base/limits.h"
#include "base/tcp.h"
#include "storage/remote/namenodes.h"
#include "tables/hbase/sasl.h"

#define CONNECT_SECONDS 3
#define POLL_MS 250
#define WRAPPED_READ_BYTES (64 * KIB)
#define LOGIN_FIELD_BYTES (64 * KIB)
#define LOGIN_STEPS 8
#define SERVER_WANTS_SIMPLE ((uint32_t)-88) /* In place of a token's size. */

struct HbaseConnection {
    const HbaseCluster *cluster;
    const atomic_bool *stop;
    HbaseService service;
    char address[ADDRESS_BYTES];
    int descriptor;
    uint32_t calls;
    HbaseLogin *login;
    Str unwrapped; /* Received and not yet taken; the login's memory. */
};

static bool await(const HbaseConnection *self, short event, Error *err)
{
    int64_t silence_ms = self->cluster->silence_ms;
    for (uint64_t start = clock_elapsed_ms();
         !silence_ms || clock_elapsed_ms() - start < (uint64_t)silence_ms;) {
        if (poll(&(struct pollfd){self->descriptor, event}, 1, POLL_MS) > 0)
            return true;
        TRY(interrupt_check(err));
        if (self->stop && *self->stop)
            return fail(err, ERROR_INTERRUPTED, "the scan has ended");
    }
    fail(err, ERROR_TRANSIENT, "%s was silent for %" PRId64 " ms", self->address, silence_ms);
    return error_hint(err, "For a slow server, raise hbase.rpc.timeout.");
}

static bool fail_lost(const HbaseConnection *self, const char *reason, Error *err)
{
    fail(err, ERROR_TRANSIENT, "lost the connection to %s: %s", self->address, reason);
    return self->calls <= 1 && error_hint(err, "Check that hbase.security.authentication and "
                                               "hbase.rpc.protection are as on the servers.");
}

static bool send_bytes(HbaseConnection *self, Str bytes, Error *err)
{
    TRY(!login_protects(self->login) || login_wrap(self->login, bytes, &bytes, err));
    while (bytes.size) {
        ssize_t sent = send(self->descriptor, bytes.data, bytes.size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent >= 0)
            bytes = str_skip(bytes, (size_t)sent);
        else if (errno == EAGAIN || errno == EINTR)
            TRY(await(self, POLLOUT, err));
        else
            return fail_lost(self, strerror(errno), err);
    }
    return true;
}

/* At least one byte, and at most *size. */
static bool receive_some(HbaseConnection *self, char *into, size_t *size, Error *err)
{
    ssize_t count;
    while ((count = recv(self->descriptor, into, *size, MSG_DONTWAIT)) < 0) {
        if (errno != EAGAIN && errno != EINTR)
            return fail_lost(self, strerror(errno), err);
        TRY(await(self, POLLIN, err));
    }
    *size = (size_t)count;
    return count || fail_lost(self, "the server closed it", err);
}

static bool unwrap_some(HbaseConnection *self, char *into, size_t *size, Error *err)
{
    while (!self->unwrapped.size) {
        char wrapped[WRAPPED_READ_BYTES];
        size_t count = sizeof wrapped;
        TRY(receive_some(self, wrapped, &count, err) &&
            login_unwrap(self->login, (Str){wrapped, count}, &self->unwrapped, err));
    }
    *size = MIN(*size, self->unwrapped.size);
    memcpy(into, self->unwrapped.data, *size);
    self->unwrapped = str_skip(self->unwrapped, *size);
    return true;
}

/* Replaces what `out` holds. */
static bool receive(HbaseConnection *self, size_t size, Buffer *out, Error *err)
{
    out->size = 0;
    for (buffer_reserve(out, size); out->size < size;) {
        size_t count = size - out->size;
        TRY((login_protects(self->login) ? unwrap_some : receive_some)(self, out->data + out->size,
                                                                       &count, err));
        out->size += count;
    }
    return true;
}

/* An int32, and that many bytes. */
static bool receive_sized(HbaseConnection *self, size_t most, Buffer *out, Error *err)
{
    TRY(receive(self, 4, out, err));
    size_t size = big_endian(out->data, 4);
    if (size == SERVER_WANTS_SIMPLE && self->login && !self->calls) {
        fail(err, ERROR_REFUSED, "%s does not use Kerberos", self->address);
        return error_hint(err, "If that is as it should be, set "
                               "hbase.security.authentication=simple.");
    }
    if (size > most)
        return fail(err, ERROR_REFUSED, "%s announced a reply of %zu bytes, and the limit is %zu",
                    self->address, size, most);
    return receive(self, size, out, err);
}

static bool receive_challenge(HbaseConnection *self, Buffer *out, Error *err)
{
    TRY(receive(self, 4, out, err));
    bool refused = big_endian(out->data, 4) != 0;
    TRY(receive_sized(self, LOGIN_FIELD_BYTES, out, err));
    if (!refused)
        return true;
    SCOPED_BUFFER reason = {0};
    TRY(receive_sized(self, LOGIN_FIELD_BYTES, &reason, err));
    hbase_set_exception(buffer_str(out), buffer_str(&reason), ERROR_REFUSED, err);
    return error_context(err, "%s refused the Kerberos login", self->address);
}

static bool log_in(HbaseConnection *self, const char *host, Error *err)
{
    TRY(login_new(self->cluster, self->service, host, &self->login, err));
    SCOPED_BUFFER bytes = {0};
    for (size_t step = 0; step < LOGIN_STEPS; step++) {
        Str token;
        bool done;
        TRY(login_step(self->login, buffer_str(&bytes), &token, &done, err));
        bytes.size = 0;
        big_endian_append(&bytes, token.size, 4);
        buffer_append(&bytes, token);
        /* Protection begins only after the last token. */
        HbaseLogin *login = TAKE(self->login);
        bool sent = send_bytes(self, buffer_str(&bytes), err);
        self->login = login;
        if (!sent || done)
            return sent;
        TRY(receive_challenge(self, &bytes, err));
    }
    return hbase_malformed(err, "the login does not end");
}

/* The server answers a greeting only to refuse it, which the first call then hears. */
static void append_greeting(const HbaseConnection *self, Arena *arena, Buffer *out)
{
    Pb__User user = PB__USER__INIT;
    user.name = (char *)hadoop_user(arena);
    Pb__Greeting greeting = PB__GREETING__INIT;
    greeting.user = self->login ? NULL : &user;
    greeting.service = self->service == HBASE_MASTER ? "MasterService" : "ClientService";
    greeting.cell_codec = "org.apache.hadoop.hbase.codec.KeyValueCodec";
    if (!self->login)
        buffer_append(out, STR("HBas\0P"));
    big_endian_append(out, protobuf_c_message_get_packed_size(&greeting.base), 4);
    pb_append(&greeting.base, out);
}

bool hbase_connection_open(const HbaseCluster *cluster, HbaseService service, const char *address,
                           const atomic_bool *stop, HbaseConnection **out, Error *err)
{
    Address server;
    int descriptor;
    TRY(hbase_parse_address(address, &server, err));
    if (!tcp_connect(server.host, server.port, CONNECT_SECONDS, &descriptor, err)) {
        err->kind = ERROR_TRANSIENT;
        return error_hint(err, "Each HBase server must be within reach, by the name that it has "
                               "in the cluster.");
    }
    OWNED(HbaseConnection) self = NEW(HbaseConnection);
    *self = (HbaseConnection){cluster, stop, service, .descriptor = descriptor};
    snprintf(self->address, sizeof self->address, "%s", address);
    if (cluster->kerberos)
        TRY(send_bytes(self, STR("HBas\0Q"), err) && log_in(self, server.host, err));
    *out = TAKE(self);
    return true;
}

void hbase_connection_free(HbaseConnection *connection)
{
    if (!connection)
        return;
    close(connection->descriptor);
    login_free(connection->login);
    free(connection);
}

bool hbase_connection_is_to(const HbaseConnection *connection, HbaseService service,
                            const char *address)
{
    return connection && connection->service == service &&
           strcmp(connection->address, address) == 0;
}

bool hbase_connection_call(HbaseConnection *connection, const HbaseCall *call, Buffer *frame,
                           Arena *arena, HbaseReply *reply, Error *err)
{
    frame->size = 0;
    if (!connection->calls)
        append_greeting(connection, arena, frame);
    uint32_t id = connection->calls++;
    hbase_append_call(call, id, (uint32_t)connection->cluster->silence_ms, frame);
    return send_bytes(connection, buffer_str(frame), err) &&
           receive_sized(connection, LIMIT_HBASE_REPLY_BYTES, frame, err) &&
           hbase_parse_reply(buffer_str(frame), id, call->reply_type, arena, reply, err);
}
