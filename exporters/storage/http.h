/* http.h: HTTP and HTTPS requests, for WebHDFS, S3, schema registries and webhooks.
 *
 * Calls block, and any thread may make them; a client keeps its connections open between them.
 * Redirects are not followed and nothing is retried, since only the caller knows what is safe to
 * send twice, or to another host. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Every member may be NULL or 0. The client borrows the text. */
typedef struct HttpOptions {
    const char *user, *password; /* Basic authentication, or the keys for `aws_sigv4`. */
    const char *aws_sigv4;       /* As libcurl spells it: "aws:amz:REGION:s3". */
    bool negotiate;              /* Kerberos, from the credentials cache. */
    const char *ca_file;         /* PEM, in place of the system's authorities. */
    Str ca_pem;                  /* The same, from memory. */
    const char *certificate_file, *key_file; /* PEM, for a server that asks who we are. */
    uint32_t connect_seconds;                /* 10 by default. */
    uint32_t silence_seconds; /* The longest that a transfer may stand still; 60 by default. */
} HttpOptions;

/* Part of an open file. */
typedef struct HttpFileBody {
    int descriptor;
    uint64_t offset, size;
} HttpFileBody;

typedef struct HttpRequest {
    const char *method;         /* NULL is GET. */
    const char *url;            /* Already escaped; see http_append_escaped(). */
    const char *const *headers; /* "Name: value", ended by a NULL; or NULL. */
    Str body;
    size_t reply_limit;       /* A longer reply is an error; 0 means LIMIT_HTTP_REPLY_BYTES. */
    const HttpFileBody *file; /* Sent in place of `body`; or NULL. */
} HttpRequest;

/* Start from a zeroed one. It can be used again, and is emptied each time. */
typedef struct HttpReply {
    long status;
    Buffer headers, body;
} HttpReply;

void http_reply_free(HttpReply *reply);
#define SCOPED_HTTP_REPLY __attribute__((cleanup(http_reply_free))) HttpReply

typedef struct HttpClient HttpClient;

HttpClient *http_client_new(HttpOptions options);
void http_client_free(HttpClient *client);
DEFINE_OWNED(HttpClient, http_client_free)

/* True if a whole reply came, whatever its status. A failure is ERROR_TRANSIENT unless the URL or a
 * certificate is at fault. Messages show a URL without its user, password and query. */
MUST_USE bool http_send(HttpClient *client, const HttpRequest *request, HttpReply *reply,
                        Error *err);

/* True for a status of 2xx. Otherwise fails with the status and the start of the body:
 * ERROR_TRANSIENT if the trouble may pass, and otherwise ERROR_REFUSED. */
MUST_USE bool http_require_success(const HttpRequest *request, const HttpReply *reply, Error *err);
/* Whether the status is one that the same request might not get later. */
bool http_trouble_may_pass(const HttpReply *reply);

/* The value of a reply's header, in any letter case; empty if absent. It borrows from `reply`. */
Str http_header(const HttpReply *reply, const char *name);

/* Percent-encodes all but letters, digits, "-._~" and the bytes in `spared`. */
void http_append_escaped(Buffer *url, Str text, const char *spared);
