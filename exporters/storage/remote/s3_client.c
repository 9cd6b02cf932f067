#include "storage/remote/s3_client.h"

#include <libxml/parser.h>

#include "base/on_demand/xml2_symbols.h"
#include "base/path.h"
#include "base/secret.h"
#include "storage/remote/retry.h"

#define HTTP_NOT_FOUND 404

struct S3Client {
    Arena *arena;
    const char *bucket_url;
    const char *token_header; /* Or NULL. */
    HttpClient *http;
};

typedef struct Lookup {
    const Properties *settings;
    const char *bucket;
    Arena *arena;
} Lookup;

static const char *setting(const Lookup *lookup, const char *key, const char *variable)
{
    const char *own = arena_printf(lookup->arena, "fs.s3a.bucket.%s.%s", lookup->bucket, key);
    const char *shared = arena_printf(lookup->arena, "fs.s3a.%s", key);
    const char *value =
        properties_get(lookup->settings, own, properties_get(lookup->settings, shared, ""));
    if (!*value && variable)
        value = getenv(variable);
    return value && *value ? arena_cstr(lookup->arena, str_trim(str_of(value))) : NULL;
}

static const char *bucket_url(const Lookup *lookup, const char *region)
{
    Arena *arena = lookup->arena;
    const char *endpoint = setting(lookup, "endpoint", "AWS_ENDPOINT_URL");
    const char *by_path = setting(lookup, "path.style.access", NULL);
    /* Other servers seldom have a name for each bucket, and no certificate covers a dotted one. */
    bool path_style =
        by_path ? str_equal_fold(str_of(by_path), STR("true"))
                : (endpoint && !strstr(endpoint, ".amazonaws.com")) || strchr(lookup->bucket, '.');
    if (!endpoint)
        endpoint = arena_printf(arena, "s3.%s.amazonaws.com", region);
    if (!strstr(endpoint, "://"))
        endpoint = arena_printf(arena, "https://%s", endpoint);
    if (path_style)
        return path_join(arena, endpoint, lookup->bucket);
    return arena_printf(arena, "%.*s://%s.%.*s", STR_ARG(url_scheme(endpoint)), lookup->bucket,
                        STR_ARG(url_authority(endpoint)));
}

bool s3_client_new(const char *url, const Properties *settings, S3Client **out, Error *err)
{
    OWNED(Arena) arena = arena_new();
    Lookup lookup = {settings, arena_cstr(arena, url_authority(url)), arena};
    if (!*lookup.bucket || lookup.bucket[strcspn(lookup.bucket, ":@?#% ")])
        return fail(err, ERROR_USAGE, "an S3 location must start with its bucket's name alone");
    /* Keys from the settings must not be mixed with a token from the environment. */
    bool has_keys = setting(&lookup, "access.key", NULL) != NULL;
    const char *token = setting(&lookup, "session.token", has_keys ? NULL : "AWS_SESSION_TOKEN");
    const char *region = setting(&lookup, "endpoint.region", "AWS_REGION");
    region = region ? region : "us-east-1";
    HttpOptions options = {.user = setting(&lookup, "access.key", "AWS_ACCESS_KEY_ID"),
                           .password = setting(&lookup, "secret.key", "AWS_SECRET_ACCESS_KEY"),
                           .aws_sigv4 = arena_printf(arena, "aws:amz:%s:s3", region)};
    if (!options.user || !options.password) {
        fail(err, ERROR_USAGE, "there are no credentials for S3 bucket \"%s\"", lookup.bucket);
        return error_hint(err, "Set fs.s3a.access.key and fs.s3a.secret.key, or AWS_ACCESS_KEY_ID "
                               "and AWS_SECRET_ACCESS_KEY.");
    }
    S3Client *client = ARENA_NEW(arena, S3Client);
    client->bucket_url = bucket_url(&lookup, region);
    if (token) {
        secret_register(token);
        client->token_header = arena_printf(arena, "x-amz-security-token: %s", token);
    }
    xmlInitParser();
    client->http = http_client_new(options);
    client->arena = TAKE(arena);
    *out = client;
    return true;
}

void s3_client_free(S3Client *client)
{
    http_client_free(client->http);
    arena_free(client->arena);
}

void s3_call_free(S3Call *call)
{
    http_reply_free(&call->reply);
    xmlFreeDoc(call->xml);
}

const xmlNode *xml_find(const xmlNode *node, const char *name)
{
    while (node && !(node->type == XML_ELEMENT_NODE && strcmp((const char *)node->name, name) == 0))
        node = node->next;
    return node;
}

const char *xml_child_text(const xmlNode *parent, const char *name)
{
    const xmlNode *child = parent ? xml_find(parent->children, name) : NULL;
    const xmlNode *text = child ? child->children : NULL;
    return text && text->type == XML_TEXT_NODE ? (const char *)text->content : "";
}

static bool judge_reply(S3Call *call, const HttpRequest *request, Error *err)
{
    const HttpReply *reply = &call->reply;
    bool succeeded = reply->status / 100 == 2;
    if (succeeded && call->reply_limit)
        return true;
    Str body = str_trim(buffer_str(&reply->body));
    xmlFreeDoc(call->xml);
    call->xml = xmlReadMemory(body.data, (int)body.size, NULL, NULL,
                              XML_PARSE_NONET | XML_PARSE_NOCDATA | XML_PARSE_NOERROR |
                                  XML_PARSE_NOWARNING);
    const xmlNode *fault = xml_find(xmlDocGetRootElement(call->xml), "Error");
    const char *code = xml_child_text(fault, "Code");
    call->missing = reply->status == HTTP_NOT_FOUND && strcmp(code, "NoSuchBucket") != 0;
    if ((succeeded && !fault) || (call->missing && call->may_be_missing))
        return true;
    if (!fault)
        return http_require_success(request, reply, err) ||
               error_context(err, "could not %s \"%s\"", call->verb, call->url);
    /* A copy, or the end of a multipart upload, can fail after its status of 200 was sent. */
    bool passing = succeeded || http_trouble_may_pass(reply) || strcmp(code, "RequestTimeout") == 0;
    return fail(err, passing ? ERROR_TRANSIENT : ERROR_REFUSED, "could not %s \"%s\": %s (%s)",
                call->verb, call->url, xml_child_text(fault, "Message"), code);
}

static bool send_once(S3Client *client, S3Call *call, Error *err)
{
    SCOPED_BUFFER url = {0};
    buffer_append_cstr(&url, client->bucket_url);
    http_append_escaped(&url, str_of(call->of_bucket ? "/" : url_path(call->url)), "/");
    if (call->query)
        buffer_printf(&url, "?%s", call->query);
    const char *headers[4] = {"x-amz-content-sha256: UNSIGNED-PAYLOAD", client->token_header};
    headers[client->token_header ? 2 : 1] = call->header;
    HttpRequest request = {.method = call->method,
                           .url = buffer_cstr(&url),
                           .headers = headers,
                           .body = call->body,
                           .file = call->file,
                           .reply_limit = call->reply_limit ? MAX(call->reply_limit, MIB) : 0};
    if (!http_send(client->http, &request, &call->reply, err))
        return error_context(err, "could not %s \"%s\"", call->verb, call->url);
    return judge_reply(call, &request, err);
}

bool s3_send(S3Client *client, S3Call *call, Error *err)
{
    for (Retry retry = {0}; !send_once(client, call, err);)
        TRY(!call->reply_limit && retry_wait(&retry, err));
    return true;
}
