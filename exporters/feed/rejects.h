/* rejects.h: the file that takes bad rows under `bad_records: reject`: one JSON object a line, with
 * the place, the reason and the record. It is made when the first row comes. */
#pragma once

#include "base/runtime.h"

typedef struct RejectFile RejectFile;

/* Sets runtime->rejects. The file will be STATE/rejects/NAME.jsonl; a dry run only counts. */
RejectFile *reject_file_new(Runtime *runtime, const char *state, const char *name, uint64_t limit);
void reject_file_free(RejectFile *file);
DEFINE_OWNED(RejectFile, reject_file_free)

/* Of the runtime's reject file; NULL while there is none. */
const char *rejects_path(const Runtime *runtime);
/* Makes its rows survive a power loss. Call it before publishing what lacks them. */
MUST_USE bool rejects_sync(Runtime *runtime, Error *err);
