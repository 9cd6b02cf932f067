#include "tables/hbase/zookeeper.h"

#include <unistd.h>
#include <uv.h>
#include <zookeeper/zookeeper.h>

#include "base/interrupt.h"
#include "base/on_demand/zookeeper_mt_symbols.h"
#include "base/tcp.h"
#include "tables/hbase/protocol.h"

#define CONNECT_SECONDS 2
#define ANSWER_MS 5000
#define SESSION_MS 30000
#define POLL_MS 1

/* Filled in on the library's thread. */
typedef struct Answer {
    Buffer data;
    int code;
    atomic_bool given;
} Answer;

static void take_answer(int code, const char *data, int size, UNUSED const struct Stat *stat,
                        const void *context)
{
    Answer *answer = (Answer *)context;
    if (code == ZOK && size > 0)
        buffer_append(&answer->data, (Str){data, (size_t)size});
    answer->code = code;
    answer->given = true;
}

static void ignore_log(UNUSED const char *line)
{
}

static void silence_library(void)
{
    zoo_set_debug_level((ZooLogLevel)0);
}

/* The library would try a dead member for ever, and never say what is wrong with it. */
static bool check_reachable(const char *member, Error *err)
{
    Address server;
    int descriptor;
    TRY(hbase_parse_address(member, &server, err) &&
        tcp_connect(server.host, server.port, CONNECT_SECONDS, &descriptor, err));
    close(descriptor);
    return true;
}

static bool ask_member(const char *member, const char *path, Answer *answer, Error *err)
{
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, silence_library);
    TRY(interrupt_check(err) && check_reachable(member, err));
    zhandle_t *session = zookeeper_init2(member, NULL, SESSION_MS, NULL, NULL, 0, ignore_log);
    if (!session)
        return fail_errno(err, "could not start a session with %s", member);
    int code = zoo_aget(session, path, false, take_answer, answer);
    uint64_t deadline = clock_elapsed_ms() + ANSWER_MS;
    bool going = true;
    while (going && code == ZOK && !answer->given && clock_elapsed_ms() < deadline)
        going = interrupt_sleep(POLL_MS, err);
    if (code == ZOK)
        code = answer->given ? answer->code : ZOPERATIONTIMEOUT;
    zookeeper_close(session);
    answer->code = code;
    return going && (code == ZOK || code == ZNONODE || code == ZNOAUTH || code == ZBADARGUMENTS ||
                     fail(err, ERROR_TRANSIENT, "%s did not answer: %s", member, zerror(code)));
}

static bool ask_quorum(const Names *quorum, const char *path, Buffer *data, int *code, Error *err)
{
    for (size_t i = 0; i < quorum->count; i++) {
        Answer answer = {0};
        bool answered = ask_member(quorum->items[i], path, &answer, err);
        buffer_free(data);
        *data = answer.data;
        *code = answer.code;
        if (answered || err->kind == ERROR_INTERRUPTED)
            return answered;
    }
    error_set_context(err, "could not reach ZooKeeper");
    if (quorum->count > 1)
        error_set_detail(err, "None of the quorum's %zu members answered.", quorum->count);
    return error_hint(err, "Check hbase.zookeeper.quorum and hbase.zookeeper.property.clientPort.");
}

bool zookeeper_find(const HbaseCluster *cluster, HbaseService service, Arena *arena,
                    const char **address, Error *err)
{
    const char *root = cluster->root_node;
    const char *path =
        arena_printf(arena, "%s%s%s", root, str_ends_with(str_of(root), STR("/")) ? "" : "/",
                     service == HBASE_MASTER ? "master" : "meta-region-server");
    SCOPED_BUFFER node = {0};
    int code = ZOK;
    TRY(ask_quorum(&cluster->quorum, path, &node, &code, err));
    if (code == ZOK)
        return hbase_parse_node(buffer_str(&node), arena, address, err) ||
               error_context(err, "ZooKeeper node \"%s\"", path);
    fail(err, code == ZNONODE ? ERROR_TRANSIENT : ERROR_REFUSED,
         "could not read ZooKeeper node \"%s\": %s", path, zerror(code));
    return error_hint(err, "Check that HBase is running, and zookeeper.znode.parent, which is "
                           "\"/hbase-secure\" or \"/hbase-unsecure\" on some clusters.");
}
