/* s3_client.h: one signed request to a bucket, with retries, and the XML of its reply.
 *
 * Settings have Hadoop's names (fs.s3a.*, and fs.s3a.bucket.NAME.* before them), and AWS's
 * environment variables fill in what they lack. */
#pragma once

#include <libxml/tree.h>

#include "base/on_demand/xml2_symbols.h"
#include "base/properties.h"
#include "storage/http.h"

typedef struct S3Client S3Client;

MUST_USE bool s3_client_new(const char *url, const Properties *settings, S3Client **out,
                            Error *err);
void s3_client_free(S3Client *client);

typedef struct S3Call {
    const char *method; /* NULL is GET. */
    const char *url;    /* Of the object. */
    const char *verb;   /* For a message: "could not VERB ...". */
    bool of_bucket;     /* The request goes to the bucket, and `url` is only for messages. */
    bool may_be_missing;
    const char *query;  /* Escaped, sorted and with every "=", as the signature needs; or NULL. */
    const char *header; /* One more, or NULL. */
    Str body;
    const HttpFileBody *file;
    size_t reply_limit; /* Set if the reply is an object's data, and then it is tried only once. */

    HttpReply reply;
    xmlDoc *xml;
    bool missing;
} S3Call;

void s3_call_free(S3Call *call);
#define SCOPED_S3_CALL __attribute__((cleanup(s3_call_free))) S3Call

MUST_USE bool s3_send(S3Client *client, S3Call *call, Error *err);

/* The first element of this name from `node` on, or NULL; and the text of a child, or "". */
const xmlNode *xml_find(const xmlNode *node, const char *name);
const char *xml_child_text(const xmlNode *parent, const char *name);
