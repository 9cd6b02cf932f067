#include "job/handover.h"

#include "base/path.h"
#include "feed/design.h"
#include "feed/extension.h"
#include "feed/folders.h"
#include "feed/pgp/keyring.h"

bool handover_validate(const Job *job, Error *err)
{
    const FeedSpec *feed = &job->output.feed;
    for (size_t i = 0; i < job->deliver.count; i++)
        for (size_t j = 0; j < i; j++)
            if (strcmp(job->deliver.items[i].to, job->deliver.items[j].to) == 0)
                return fail_at(err, ERROR_USAGE, job_place(job, "deliver"),
                               "destination \"%s\" is given twice", job->deliver.items[i].to);
    if (!feed->file.text || feed->encryption.recipients.count ||
        !is_named_as_encrypted(str_of(feed->file.text)))
        return true;
    fail_at(err, ERROR_USAGE, feed->file.where, "a file named \"%s\" would not be encrypted",
            feed->file.text);
    return error_hint(err, "Add \"encrypt: {recipient: KEY_FILE}\" under \"output\".");
}

static bool resolve_route(JobContext *context, const Deliver *deliver, Route *out, Error *err)
{
    Arena *arena = context->arena;
    Destination *destination;
    const char *folder;
    TRY(destination_find(&context->site->destinations, deliver->to, &destination, err));
    TRY(template_expand(deliver->folder, &context->names, arena, &folder, err));
    if (folder && str_ends_with(str_of(folder), STR("/")))
        folder = arena_cstr(arena, (Str){folder, strlen(folder) - 1});
    TRY(!folder || check_file_name(folder, deliver->folder.where, err));
    *out = (Route){deliver->to, folder ? folder : ""};
    const char *url = folder ? path_join(arena, destination->url, folder) : destination->url;
    return !path_is_within(directory_identity(arena, url),
                           directory_identity(arena, context->spec.directory)) ||
           fail(err, ERROR_USAGE, "destination \"%s\" lies in the feed's own directory",
                deliver->to);
}

bool handover_resolve(JobContext *context, Error *err)
{
    const Job *job = context->job;
    Location where = job_place(job, "deliver");
    if (job->deliver.count && context->final.table)
        return fail_at(err, ERROR_USAGE, where,
                       "a job that inserts into table \"%s\" cannot have \"deliver\"",
                       context->final.table->name);
    context->spec.routes = (Routes){0};
    for (size_t i = 0; i < job->deliver.count; i++) {
        Route route;
        if (!resolve_route(context, &job->deliver.items[i], &route, err))
            return !err->path[0] && error_place(err, where);
        ARRAY_PUSH(context->arena, &context->spec.routes, route);
    }
    return true;
}

bool handover_open_keys(JobContext *context, Error *err)
{
    const Encryption *encryption = &context->spec.encryption;
    if (encryption->recipients.count && !keyring_open(encryption, &context->keyring, err))
        return !err->path[0] && error_place(err, job_place(context->job, "output.encrypt"));
    context->spec.keyring = context->keyring;
    return true;
}

bool handover_check(JobContext *context, bool offline, JobFacts *facts, Error *err)
{
    const Site *site = context->site;
    TRY(offline || handover_open_keys(context, err));
    for (size_t i = 0; i < context->spec.routes.count; i++) {
        Destination *destination;
        TRY(destination_find(&site->destinations, context->spec.routes.items[i].destination,
                             &destination, err));
        if (destination->url[0] == '/')
            ARRAY_PUSH(context->arena, &facts->writable,
                       arena_strdup(context->arena, destination->url));
        if (!offline && !destination_probe(destination, &site->hadoop, err))
            return !err->path[0] && error_place(err, destination->where);
    }
    return true;
}
