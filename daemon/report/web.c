#include "daemon/report/web.h"

#include <microhttpd.h>
#include <netdb.h>
#include <pthread.h>
#include <unistd.h>

#include "base/address.h"
#include "base/log.h"
#include "base/on_demand/microhttpd_symbols.h"
#include "daemon/report/metrics.h"
#include "daemon/report/page.h"

#define MOST_CONNECTIONS 128
#define IDLE_SECONDS 10
#define PLAIN_TEXT "text/plain; charset=utf-8"

struct Web {
    struct MHD_Daemon *server;
    Ledger *ledger;
    pthread_mutex_t mutex; /* Guards `roster`. */
    Roster *roster;
};

DEFINE_OWNED(Web, web_stop)

typedef struct WebRoute {
    const char *path, *type;
    bool (*write)(Ledger *ledger, const Overview *overview, Arena *arena, Buffer *out, Error *err);
} WebRoute;

static const WebRoute routes[] = {
    {"/", "text/html; charset=utf-8", page_write},
    {"/metrics", "text/plain; version=0.0.4; charset=utf-8", metrics_write},
};

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *type,
                               Str body)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(body.size, (void *)body.data, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", type);
    MHD_add_response_header(response, "Content-Security-Policy",
                            "default-src 'none'; style-src 'unsafe-inline'");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Cache-Control", "no-store");
    MHD_add_response_header(response, "Allow", "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result serve(Web *web, struct MHD_Connection *connection, const WebRoute *route)
{
    pthread_mutex_lock(&web->mutex);
    OWNED(Roster) roster = roster_retain(web->roster);
    pthread_mutex_unlock(&web->mutex);
    OWNED(Arena) arena = arena_new();
    SCOPED_BUFFER body = {0};
    Overview overview;
    Error err;
    if (overview_read(web->ledger, roster, arena, &overview, &err) &&
        route->write(web->ledger, &overview, arena, &body, &err))
        return respond(connection, MHD_HTTP_OK, route->type, buffer_str(&body));
    log_error(&err);
    return respond(connection, MHD_HTTP_INTERNAL_SERVER_ERROR, PLAIN_TEXT,
                   STR("Could not read the ledger.\n"));
}

static enum MHD_Result on_request(void *web, struct MHD_Connection *connection, const char *path,
                                  const char *method, UNUSED const char *version,
                                  UNUSED const char *upload, UNUSED size_t *upload_size,
                                  UNUSED void **state)
{
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return respond(connection, MHD_HTTP_METHOD_NOT_ALLOWED, PLAIN_TEXT,
                       STR("This page is read-only.\n"));
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (strcmp(path, routes[i].path) == 0)
            return serve(web, connection, &routes[i]);
    return respond(connection, MHD_HTTP_NOT_FOUND, PLAIN_TEXT, STR("There are / and /metrics.\n"));
}

static bool resolve(const char *text, struct addrinfo **out, Error *err)
{
    Address address;
    if (!address_parse(str_of(text), 0, &address)) {
        fail(err, ERROR_USAGE, "setting \"http\" must be a host and a port, not \"%s\"", text);
        return error_hint(err, "Write 127.0.0.1:9464, or 0.0.0.0:9464 to let every host in.");
    }
    OWNED(char) port = memory_printf("%u", address.port);
    int code = getaddrinfo(address.host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, out);
    return code == 0 ||
           fail(err, ERROR_USAGE, "could not find \"%s\": %s", text, gai_strerror(code));
}

static bool listen_on(const char *address, int *out, Error *err)
{
    struct addrinfo *found = NULL;
    TRY(resolve(address, &found, err));
    *out = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool ok =
        (*out >= 0 && setsockopt(*out, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
         bind(*out, found->ai_addr, found->ai_addrlen) == 0 && listen(*out, SOMAXCONN) == 0) ||
        fail_errno(err, "could not listen on \"%s\"", address);
    if (!ok && *out >= 0)
        close(*out);
    freeaddrinfo(found);
    return ok;
}

bool web_start(const Settings *settings, Roster *roster, Web **out, Error *err)
{
    OWNED(Web) web = NEW(Web);
    *web = (Web){.mutex = PTHREAD_MUTEX_INITIALIZER, .roster = roster_retain(roster)};
    int listener = -1;
    TRY(ledger_open(settings->state, LEDGER_READ, &web->ledger, err));
    TRY(listen_on(settings->http, &listener, err));
    web->server = MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
                                   on_request, web, MHD_OPTION_LISTEN_SOCKET, listener,
                                   MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS,
                                   MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
    if (!web->server)
        return fail_errno(err, "could not serve HTTP on \"%s\"", settings->http);
    *out = TAKE(web);
    return true;
}

void web_use_roster(Web *web, Roster *roster)
{
    pthread_mutex_lock(&web->mutex);
    OWNED(Roster) previous = web->roster;
    web->roster = roster_retain(roster);
    pthread_mutex_unlock(&web->mutex);
}

void web_stop(Web *web)
{
    if (web->server)
        MHD_stop_daemon(web->server);
    Ledger_drop(&web->ledger);
    roster_release(web->roster);
    free(web);
}
