/* wire.h: text, times, runs and errors as they stand in control messages and hook events. Each
 * function returns a new reference. */
#pragma once

#include "base/json.h"
#include "feed/ledger.h"
#include "values/zone.h"

/* NULL for NULL, which json_pack() leaves out under "o*". */
json_t *wire_text(const char *text);
json_t *wire_time(int64_t instant_ms, const TimeZone *zone); /* NULL for 0 and for NEVER. */
json_t *wire_run(const Run *run, const TimeZone *zone);
json_t *wire_refusal(const Error *error); /* The reply to a request that failed. */

const char *wire_get_text(const json_t *object, const char *key); /* Borrowed; or NULL. */
int64_t wire_get_int(const json_t *object, const char *key);      /* Or 0. */

/* Appends the message and a line break, and releases it. */
void wire_append(json_t *message, Buffer *out);
