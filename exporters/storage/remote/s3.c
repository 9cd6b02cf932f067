/* s3.c: an S3 bucket as a Storage. A directory is a prefix that some key has, so making one does
 * nothing and listing a missing one gives nothing. An object appears whole or not at all, and
 * replaces any other of its name. */
#include <inttypes.h>
#include <time.h>
#include <xxhash.h>

#include "base/interrupt.h"
#include "base/path.h"
#include "base/value.h"
#include "storage/pieces.h"
#include "storage/remote/read_ahead.h"
#include "storage/remote/s3_client.h"
#include "storage/remote/upload.h"

#define PART_BYTES (16 * MIB)
#define MOST_PARTS 10000
#define LARGEST_COPY (5 * (uint64_t)GIB)

typedef struct S3 {
    Storage base;
    S3Client *client;
} S3;

static S3Client *client_of(Storage *storage)
{
    return ((S3 *)storage)->client;
}

/* A listing has milliseconds and a header only seconds; the tag tells versions apart. */
static bool describe(Str size, const char *time, const char *time_format, Str tag, FileInfo *out)
{
    int64_t bytes;
    struct tm parts = {0};
    TRY(str_to_int64(size, &bytes) && bytes >= 0 && strptime(time, time_format, &parts));
    out->kind = FILE_REGULAR;
    out->size = (uint64_t)bytes;
    out->id = XXH3_64bits(tag.data, tag.size);
    return !__builtin_mul_overflow(timegm(&parts), NANOS_PER_SECOND, &out->modified_ns);
}

static bool unintelligible(const S3Call *call, Error *err)
{
    return fail(err, ERROR_REFUSED, "could not %s \"%s\": the reply is not S3's", call->verb,
                call->url);
}

static void add_entry(Str key, Str prefix, FileInfo info, Arena *arena, FileList *out)
{
    if (str_ends_with(key, STR("/")))
        key.size--;
    if (key.size <= prefix.size) /* The directory's own marker. */
        return;
    info.name = arena_cstr(arena, str_skip(key, prefix.size));
    ARRAY_PUSH(arena, out, info);
}

static bool add_entries(const xmlNode *page, Str prefix, Arena *arena, FileList *out)
{
    for (const xmlNode *node = page->children; (node = xml_find(node, "Contents"));
         node = node->next) {
        FileInfo info = {0};
        TRY(describe(str_of(xml_child_text(node, "Size")), xml_child_text(node, "LastModified"),
                     "%Y-%m-%dT%H:%M:%S", str_of(xml_child_text(node, "ETag")), &info));
        add_entry(str_of(xml_child_text(node, "Key")), prefix, info, arena, out);
    }
    for (const xmlNode *node = page->children; (node = xml_find(node, "CommonPrefixes"));
         node = node->next)
        add_entry(str_of(xml_child_text(node, "Prefix")), prefix,
                  (FileInfo){.kind = FILE_DIRECTORY}, arena, out);
    return true;
}

typedef struct Listing {
    unsigned page_size;
    const char *token; /* Of the next page; NULL at the start and at the end. */
    bool exists;
} Listing;

static bool list_page(Storage *self, const char *url, Listing *listing, Arena *arena, FileList *out,
                      Error *err)
{
    const char *path = url_path(url) + (*url_path(url) == '/');
    Str prefix = str_of(*path ? path_join(arena, path, "") : "");
    SCOPED_BUFFER query = {0};
    if (listing->token) {
        buffer_append_cstr(&query, "continuation-token=");
        http_append_escaped(&query, str_of(listing->token), "");
        buffer_append_char(&query, '&');
    }
    buffer_printf(&query, "delimiter=%%2F&list-type=2&max-keys=%u&prefix=", listing->page_size);
    http_append_escaped(&query, prefix, "");
    SCOPED_S3_CALL call = {
        .url = url, .verb = "list", .of_bucket = true, .query = buffer_cstr(&query)};
    TRY(s3_send(client_of(self), &call, err));
    const xmlNode *page = xml_find(xmlDocGetRootElement(call.xml), "ListBucketResult");
    const char *token = xml_child_text(page, "NextContinuationToken");
    bool more = strcmp(xml_child_text(page, "IsTruncated"), "true") == 0;
    if (!page || (more && !*token) || !add_entries(page, prefix, arena, out))
        return unintelligible(&call, err);
    listing->token = more ? arena_strdup(arena, token) : NULL;
    listing->exists =
        prefix.size == 0 || out->count || more || xml_find(page->children, "Contents");
    return true;
}

static bool s3_list(Storage *self, const char *url, Arena *arena, FileList *out, Error *err)
{
    Listing listing = {.page_size = 1000};
    do
        TRY(list_page(self, url, &listing, arena, out, err));
    while (listing.token);
    return true;
}

static bool s3_stat(Storage *self, const char *url, FileInfo *out, Error *err)
{
    OWNED(Arena) arena = arena_new();
    SCOPED_S3_CALL call = {.method = "HEAD", .url = url, .verb = "look at", .may_be_missing = true};
    const HttpReply *reply = &call.reply;
    bool is_root = strlen(url_path(url)) <= 1;
    TRY(is_root || s3_send(client_of(self), &call, err));
    /* Some servers answer for a directory as if it were an object with no tag. */
    if (!is_root && !call.missing && http_header(reply, "ETag").size)
        return describe(http_header(reply, "Content-Length"),
                        arena_cstr(arena, http_header(reply, "Last-Modified")),
                        "%a, %d %b %Y %H:%M:%S", http_header(reply, "ETag"), out) ||
               unintelligible(&call, err);
    Listing listing = {.page_size = 1};
    TRY(list_page(self, url, &listing, arena, &(FileList){0}, err));
    out->kind = listing.exists ? FILE_DIRECTORY : FILE_MISSING;
    return true;
}

static bool s3_make_directory(UNUSED Storage *self, UNUSED const char *url, UNUSED Error *err)
{
    return true;
}

static bool s3_remove(Storage *self, const char *url, Error *err)
{
    SCOPED_S3_CALL call = {
        .method = "DELETE", .url = url, .verb = "remove", .may_be_missing = true};
    return s3_send(client_of(self), &call, err);
}

/* Appends the part's entry to `parts`. */
static bool put_part(const Upload *upload, const char *upload_id, uint64_t number,
                     uint64_t part_size, Buffer *parts, Error *err)
{
    OWNED(char) query = memory_printf("partNumber=%" PRIu64 "&%s", number, upload_id);
    HttpFileBody body = upload_part(upload, (number - 1) * part_size, part_size);
    SCOPED_S3_CALL call = {
        .method = "PUT", .url = upload->base.url, .verb = "write", .query = query, .file = &body};
    TRY(s3_send(client_of(upload->base.storage), &call, err));
    Str tag = http_header(&call.reply, "ETag");
    buffer_printf(parts, "<Part><PartNumber>%" PRIu64 "</PartNumber><ETag>%.*s</ETag></Part>",
                  number, STR_ARG(tag));
    return tag.size || unintelligible(&call, err);
}

static bool put_parts(const Upload *upload, const char *upload_id, Error *err)
{
    uint64_t size = upload->size, part_size = MAX(PART_BYTES, size / MOST_PARTS + 1);
    SCOPED_BUFFER parts = {0};
    buffer_append_cstr(&parts, "<CompleteMultipartUpload>");
    for (uint64_t number = 1; (number - 1) * part_size < size; number++)
        TRY(interrupt_check(err) && put_part(upload, upload_id, number, part_size, &parts, err));
    buffer_append_cstr(&parts, "</CompleteMultipartUpload>");
    SCOPED_S3_CALL call = {.method = "POST",
                           .url = upload->base.url,
                           .verb = "write",
                           .query = upload_id,
                           .body = buffer_str(&parts)};
    TRY(s3_send(client_of(upload->base.storage), &call, err));
    return xml_find(xmlDocGetRootElement(call.xml), "CompleteMultipartUploadResult") ||
           unintelligible(&call, err);
}

static bool put_multipart(const Upload *upload, Error *err)
{
    Storage *self = upload->base.storage;
    const char *url = upload->base.url;
    SCOPED_S3_CALL start = {.method = "POST", .url = url, .verb = "write", .query = "uploads="};
    TRY(s3_send(client_of(self), &start, err));
    const char *id = xml_child_text(xmlDocGetRootElement(start.xml), "UploadId");
    if (!*id)
        return unintelligible(&start, err);
    SCOPED_BUFFER upload_id = {0};
    buffer_append_cstr(&upload_id, "uploadId=");
    http_append_escaped(&upload_id, str_of(id), "");
    if (put_parts(upload, buffer_cstr(&upload_id), err))
        return true;
    /* Parts that are left behind cost money until the bucket's own rules clear them. */
    SCOPED_S3_CALL undo = {.method = "DELETE",
                           .url = url,
                           .verb = "abandon",
                           .query = upload_id.data,
                           .reply_limit = MIB};
    Error ignored;
    UNUSED bool undone = s3_send(client_of(self), &undo, &ignored);
    return false;
}

static bool s3_finish(OutputFile *file, Error *err)
{
    const Upload *upload = (const Upload *)file;
    if (upload->size > PART_BYTES)
        return put_multipart(upload, err);
    HttpFileBody body = upload_part(upload, 0, UINT64_MAX);
    SCOPED_S3_CALL call = {.method = "PUT", .url = file->url, .verb = "write", .file = &body};
    return s3_send(client_of(file->storage), &call, err);
}

static bool hash_piece(void *hash, FilePiece piece, UNUSED Error *err)
{
    *(uint64_t *)hash = XXH3_64bits_withSeed(piece.bytes.data, piece.bytes.size, *(uint64_t *)hash);
    return true;
}

/* A copy has a tag of its own if the original was uploaded in parts, or the bucket encrypts. */
static bool compare_objects(Storage *self, const char *a_url, const FileInfo *a, const char *b_url,
                            const FileInfo *b, bool *same, Error *err)
{
    uint64_t a_hash = 0, b_hash = 0;
    *same = b->kind == FILE_REGULAR && a->size == b->size;
    if (!*same || a->id == b->id)
        return true;
    TRY(storage_read_pieces(self, a_url, a, hash_piece, &a_hash, err) &&
        storage_read_pieces(self, b_url, b, hash_piece, &b_hash, err));
    *same = a_hash == b_hash;
    return true;
}

static bool s3_rename(Storage *self, const char *from, const char *to, bool replace, Error *err)
{
    FileInfo source = {0}, target = {0};
    TRY(s3_stat(self, from, &source, err) && (replace || s3_stat(self, to, &target, err)));
    if (source.kind != FILE_REGULAR)
        return fail(err, ERROR_REFUSED, "cannot rename \"%s\": there is no such object", from);
    /* A rename is a copy and a removal, so an equal target is an earlier attempt's. */
    bool is_copy;
    TRY(compare_objects(self, from, &source, to, &target, &is_copy, err));
    if (target.kind != FILE_MISSING && !is_copy)
        return fail(err, ERROR_REFUSED, "cannot rename \"%s\" to \"%s\": it exists", from, to);
    SCOPED_BUFFER header = {0};
    buffer_printf(&header, "x-amz-copy-source: /%.*s", STR_ARG(url_authority(from)));
    http_append_escaped(&header, str_of(url_path(from)), "/");
    SCOPED_S3_CALL call = {
        .method = "PUT", .url = to, .verb = "write", .header = buffer_cstr(&header)};
    return s3_send(client_of(self), &call, err) && s3_remove(self, from, err);
}

static bool fetch(InputFile *file, uint64_t offset, size_t size, Buffer *out, Error *err)
{
    OWNED(char) range =
        memory_printf("Range: bytes=%" PRIu64 "-%" PRIu64, offset, offset + size - 1);
    SCOPED_S3_CALL call = {.url = file->url, .verb = "read", .header = range, .reply_limit = size};
    range_lend(out, &call.reply.body);
    bool answered = s3_send(client_of(file->storage), &call, err);
    bool is_data = call.reply.status == 206 || (call.reply.status == 200 && offset == 0);
    return range_collect(file, answered, is_data, size, &call.reply.body, out, err);
}

static bool s3_open_file(UNUSED Storage *self, UNUSED const char *url,
                         UNUSED const FileInfo *listed, InputFile **out, UNUSED Error *err)
{
    *out = read_ahead_open(fetch);
    return true;
}

static void s3_free(Storage *self)
{
    s3_client_free(client_of(self));
    free(self);
}

static const StorageOps s3_ops = {
    .seekable = true,
    .appears_whole = true,
    .largest_rename = LARGEST_COPY,
    .stat = s3_stat,
    .list = s3_list,
    .make_directory = s3_make_directory,
    .rename = s3_rename,
    .remove = s3_remove,
    .open_file = s3_open_file,
    .read = read_ahead_read,
    .close_input = read_ahead_close,
    .create = upload_create,
    .write = upload_write,
    .finish = s3_finish,
    .close_output = upload_close,
    .free = s3_free,
};

bool s3_storage_open(const char *url, const Properties *settings, Storage **out, Error *err)
{
    S3Client *client;
    TRY(s3_client_new(url, settings, &client, err));
    S3 *s3 = NEW(S3);
    *s3 = (S3){{&s3_ops}, client};
    *out = &s3->base;
    return true;
}
