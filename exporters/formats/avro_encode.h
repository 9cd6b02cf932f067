/* avro_encode.h: values to Avro's binary form. After a failure `out` holds part of a datum. */
#pragma once

#include <jansson.h>

#include "base/value.h"
#include "formats/avro_schema.h"

/* A field's default, which a schema gives as JSON. False if it is not of the type. It may
 * give up as soon as `out` is longer than LIMIT_AVRO_DEFAULT_BYTES, and then leaves it so. */
MUST_USE bool avro_encode_json(const AvroType *schema, const json_t *json, Buffer *out);

/* `type` must be the one that `schema` stands for, or that it was made from. A timestamp is a
 * wall-clock time in `zone`. Fails for a value that the schema cannot hold exactly. */
MUST_USE bool avro_encode(const AvroType *schema, const Type *type, Value value,
                          const TimeZone *zone, Buffer *out, Error *err);
