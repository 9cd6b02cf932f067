/* verify.c: the command that reads a feed back and checks it against its manifest. */
#include "compare/verify.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/path.h"
#include "daemon/commands/commands.h"
#include "daemon/commands/loading.h"

static json_t *describe(const Verified *verified)
{
    json_t *problems = describe_names(&verified->problems);
    return json_pack("{s:b,s:I,s:I,s:I,s:I,s:o}", "ok", !verified->problems.count, "manifests",
                     (json_int_t)verified->manifests, "files", (json_int_t)verified->files, "rows",
                     (json_int_t)verified->rows, "unread", (json_int_t)verified->unread, "problems",
                     problems);
}

static bool run(Invocation *invocation, Error *err)
{
    const char *url = path_resolve(invocation->arena, NULL, invocation->operands.items[0]);
    OWNED(Storage) storage = NULL;
    Loaded loaded;
    Verified verified;
    TRY(load_site(invocation, &loaded, err) &&
        storage_open(url, &loaded.site.hadoop, &storage, err));
    TRY(verify_feed(storage, url, invocation->arena, &verified, err));
    if (flag_given(invocation, "json"))
        print_report(describe(&verified));
    for (size_t i = 0; i < verified.problems.count; i++)
        log_notice("%s", verified.problems.items[i]);
    if (verified.problems.count)
        return fail(err, ERROR_DATA, "\"%s\" does not agree with its manifest", url);
    log_notice("%s: %" PRIu64 " file%s with %" PRIu64 " rows, as the manifest says", url,
               verified.files, verified.files == 1 ? "" : "s", verified.rows);
    if (verified.unread)
        log_notice("only the sizes and checksums of %" PRIu64
                   " were checked: they are encrypted, or have no line endings",
                   verified.unread);
    return true;
}

static const Flag flags[] = {JSON_FLAG, {0}};

const Command verify_command = {
    "verify", "DIRECTORY", 1, 1, "Read a feed back and check it against its manifest.", flags, run};
