#include "storage/http.h"

#include <curl/curl.h>
#include <uv.h>

/* curl.h makes these macros that call themselves, which would need the library at start-up. */
#undef curl_easy_getinfo
#undef curl_easy_setopt

#include "base/descriptor.h"
#include "base/interrupt.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/on_demand/curl_symbols.h"
#include "base/secret.h"

#define DEFAULT_CONNECT_SECONDS 10
#define DEFAULT_SILENCE_SECONDS 60
#define TIDYING_SECONDS 10L

struct HttpClient {
    HttpOptions options;
    uv_mutex_t lock;
    CURL *idle[LIMIT_THREADS]; /* Each keeps its connections, and serves one thread at a time. */
    size_t idle_count;
};

typedef struct Transfer {
    HttpReply *reply;
    size_t limit;
    bool too_long;
    const HttpFileBody *file;
    uint64_t file_sent;
    Error *err;
    char reason[CURL_ERROR_SIZE];
} Transfer;

void http_reply_free(HttpReply *reply)
{
    buffer_free(&reply->headers);
    buffer_free(&reply->body);
}

static void start_libcurl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

HttpClient *http_client_new(HttpOptions options)
{
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, start_libcurl);
    if (options.password)
        secret_register(options.password);
    HttpClient *client = NEW(HttpClient);
    client->options = options;
    uv_mutex_init(&client->lock);
    return client;
}

void http_client_free(HttpClient *client)
{
    if (!client)
        return;
    for (size_t i = 0; i < client->idle_count; i++)
        curl_easy_cleanup(client->idle[i]);
    uv_mutex_destroy(&client->lock);
    free(client);
}

static CURL *borrow_handle(HttpClient *client)
{
    uv_mutex_lock(&client->lock);
    CURL *curl = client->idle_count ? client->idle[--client->idle_count] : NULL;
    uv_mutex_unlock(&client->lock);
    return curl ? curl : curl_easy_init();
}

static void return_handle(HttpClient *client, CURL *curl)
{
    curl_easy_reset(curl);
    uv_mutex_lock(&client->lock);
    if (client->idle_count < COUNT_OF(client->idle))
        client->idle[client->idle_count++] = TAKE(curl);
    uv_mutex_unlock(&client->lock);
    curl_easy_cleanup(curl);
}

/* A query may hold a token or a signature, and the authority a password. */
static Shown show_url(const char *url)
{
    SCOPED_BUFFER shown = {0};
    Str text = {url, strcspn(url, "?#")};
    size_t host = str_find(text, STR("://"));
    host = host == STR_NOT_FOUND ? 0 : host + 3;
    buffer_append(&shown, str_slice(text, 0, host));
    const char *at = memrchr(url + host, '@', strcspn(url + host, "/?#"));
    buffer_append(&shown, str_skip(text, at ? (size_t)(at + 1 - url) : host));
    return str_show(buffer_str(&shown));
}

static const char *method_of(const HttpRequest *request)
{
    return request->method ? request->method : "GET";
}

static size_t take_body(char *data, size_t size, size_t count, void *context)
{
    Transfer *transfer = context;
    Str part = {data, size * count};
    transfer->too_long = part.size > transfer->limit - transfer->reply->body.size;
    if (transfer->too_long)
        return 0;
    buffer_append(&transfer->reply->body, part);
    return part.size;
}

static size_t take_header(char *data, size_t size, size_t count, void *context)
{
    Buffer *headers = context;
    Str line = {data, size * count};
    if (str_starts_with(line, STR("HTTP/"))) /* Only the last reply of a login counts. */
        headers->size = 0;
    buffer_append(headers, line);
    return headers->size <= LIMIT_HTTP_REPLY_BYTES ? line.size : 0;
}

static size_t give_file(char *into, size_t size, size_t count, void *context)
{
    Transfer *transfer = context;
    const HttpFileBody *file = transfer->file;
    size_t wanted = (size_t)MIN(size * count, file->size - transfer->file_sent);
    if (!descriptor_read_at(file->descriptor, file->offset + transfer->file_sent, into, wanted)) {
        error_set_errno(transfer->err, "could not read what was to be sent");
        return CURL_READFUNC_ABORT;
    }
    transfer->file_sent += wanted;
    return wanted;
}

static int watch_for_interrupt(void *context, UNUSED curl_off_t to_receive,
                               UNUSED curl_off_t received, UNUSED curl_off_t to_send,
                               UNUSED curl_off_t sent)
{
    return !interrupt_check(((Transfer *)context)->err);
}

static void set_connection(CURL *curl, const HttpOptions *options)
{
    long connect = options->connect_seconds ? options->connect_seconds : DEFAULT_CONNECT_SECONDS;
    long silence = options->silence_seconds ? options->silence_seconds : DEFAULT_SILENCE_SECONDS;
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "hivefeed/" HIVEFEED_VERSION);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, connect);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, silence);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)(256 * KIB));
}

static void set_identity(CURL *curl, const HttpOptions *options)
{
    if (options->user || options->negotiate) {
        curl_easy_setopt(curl, CURLOPT_USERNAME, options->user ? options->user : "");
        curl_easy_setopt(curl, CURLOPT_PASSWORD, options->password ? options->password : "");
    }
    if (options->negotiate)
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_NEGOTIATE);
    if (options->aws_sigv4)
        curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, options->aws_sigv4);
    if (options->ca_file || options->ca_pem.size) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, options->ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, (char *)NULL);
    }
    if (options->ca_pem.size) {
        struct curl_blob blob = {(void *)options->ca_pem.data, options->ca_pem.size,
                                 CURL_BLOB_COPY};
        curl_easy_setopt(curl, CURLOPT_CAINFO_BLOB, &blob);
    }
    curl_easy_setopt(curl, CURLOPT_SSLCERT, options->certificate_file);
    curl_easy_setopt(curl, CURLOPT_SSLKEY, options->key_file);
}

/* Returns the headers, which must live until the transfer ends. */
static struct curl_slist *set_request(CURL *curl, const HttpRequest *request, bool signs)
{
    const char *method = method_of(request);
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)(strcmp(method, "HEAD") == 0));
    bool has_body = request->body.size || strcmp(method, "PUT") == 0 || strcmp(method, "POST") == 0;
    if (request->file) {
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)request->file->size);
        curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, (long)(512 * KIB));
    } else if (has_body) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body.size ? request->body.data : "");
    }
    /* Left alone, libcurl waits for "100 Continue" and calls every body a web form. It would sign
     * the header that turns the first off, which is never sent. */
    struct curl_slist *headers = signs ? NULL : curl_slist_append(NULL, "Expect:");
    bool typed = false;
    for (const char *const *header = request->headers; header && *header; header++) {
        headers = curl_slist_append(headers, *header);
        typed |= curl_strnequal(*header, "Content-Type:", strlen("Content-Type:"));
    }
    if (!typed && has_body)
        headers = curl_slist_append(headers, "Content-Type: application/octet-stream");
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    return headers;
}

static void set_transfer(CURL *curl, Transfer *transfer)
{
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->reason);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_READFUNCTION, give_file);
    curl_easy_setopt(curl, CURLOPT_READDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &transfer->reply->headers);
}

/* A signal ends the request that it meets. Later ones remove what the run had written, so they get
 * a little time. */
static void set_patience(CURL *curl, Transfer *transfer)
{
    Error ignored;
    if (!interrupt_check(&ignored)) {
        curl_easy_setopt(curl, CURLOPT_TIMEOUT, TIDYING_SECONDS);
        return;
    }
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, watch_for_interrupt);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
}

static ErrorKind kind_of(CURLcode code)
{
    switch (code) {
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_SSL_CERTPROBLEM:
        return ERROR_USAGE;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_AUTH_ERROR:
        return ERROR_REFUSED;
    default:
        return ERROR_TRANSIENT;
    }
}

static bool report_failure(const HttpRequest *request, const Transfer *transfer, CURLcode code,
                           Error *err)
{
    if (code == CURLE_ABORTED_BY_CALLBACK) /* The callback has said why. */
        return false;
    if (transfer->too_long)
        return fail(err, ERROR_REFUSED, "the reply from \"%s\" is longer than %zu bytes",
                    show_url(request->url).text, transfer->limit);
    return fail(err, kind_of(code), "could not %s \"%s\": %s", method_of(request),
                show_url(request->url).text,
                *transfer->reason ? transfer->reason : curl_easy_strerror(code));
}

bool http_send(HttpClient *client, const HttpRequest *request, HttpReply *reply, Error *err)
{
    reply->status = 0;
    reply->headers.size = reply->body.size = 0;
    CURL *curl = borrow_handle(client);
    if (!curl)
        return fail(err, ERROR_TRANSIENT, "could not start libcurl");
    size_t limit = request->reply_limit ? request->reply_limit : LIMIT_HTTP_REPLY_BYTES;
    Transfer transfer = {.reply = reply, .limit = limit, .file = request->file, .err = err};
    set_connection(curl, &client->options);
    set_identity(curl, &client->options);
    set_transfer(curl, &transfer);
    set_patience(curl, &transfer);
    struct curl_slist *headers = set_request(curl, request, client->options.aws_sigv4 != NULL);
    CURLcode code = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
    return_handle(client, curl);
    curl_slist_free_all(headers);
    return code == CURLE_OK || report_failure(request, &transfer, code, err);
}

bool http_trouble_may_pass(const HttpReply *reply)
{
    return reply->status == 408 || reply->status == 429 ||
           (reply->status >= 500 && reply->status != 501);
}

bool http_require_success(const HttpRequest *request, const HttpReply *reply, Error *err)
{
    if (reply->status / 100 == 2)
        return true;
    bool passing = http_trouble_may_pass(reply);
    fail(err, passing ? ERROR_TRANSIENT : ERROR_REFUSED, "%s \"%s\" got HTTP status %ld",
         method_of(request), show_url(request->url).text, reply->status);
    Str body = str_trim(buffer_str(&reply->body));
    return body.size && error_detail(err, "The server said: %s", str_show(body).text);
}

Str http_header(const HttpReply *reply, const char *name)
{
    Str rest = buffer_str(&reply->headers), line;
    while (str_split(&rest, '\n', &line)) {
        size_t colon = str_find(line, STR(":"));
        if (colon != STR_NOT_FOUND && str_equal_fold(str_slice(line, 0, colon), str_of(name)))
            return str_trim(str_skip(line, colon + 1));
    }
    return STR_EMPTY;
}

void http_append_escaped(Buffer *url, Str text, const char *spared)
{
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        bool plain = ascii_is_letter(c) || ascii_is_digit(c);
        if (plain || (c && (strchr("-._~", c) || strchr(spared, c))))
            buffer_append_char(url, c);
        else
            buffer_printf(url, "%%%02X", (unsigned char)c);
    }
}
