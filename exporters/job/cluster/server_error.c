#include "job/cluster/server_error.h"

static Str line_after(Str log, Str start, bool last)
{
    Str found = {0};
    for (Str line; (last || !found.data) && str_split(&log, '\n', &line);) {
        line = str_trim(line);
        if (str_starts_with(line, start))
            found = str_skip(line, start.size);
    }
    return found;
}

static Str without_noise(Str message)
{
    static const char *const before[] = {
        "Error while compiling statement: ", "Error while processing statement: ",
        "Error running query: ", "AnalysisException: ", "FAILED: "};
    static const char *const after[] = {" (state=", "; Query ID: ", ", diagnostics=["};
    for (size_t i = 0; i < COUNT_OF(before); i++)
        if (str_contains(message, str_of(before[i])))
            message = str_skip(message, str_find(message, str_of(before[i])) + strlen(before[i]));
    for (size_t i = 0; i < COUNT_OF(after); i++)
        message.size = MIN(message.size, str_find(message, str_of(after[i])));
    return message;
}

/* A query that began to run may have lost a node or a queue, so it is worth a retry. */
static ErrorKind kind_of(Str message)
{
    if (str_contains(message, STR("AccessControlException")) ||
        str_contains(message, STR("Permission denied")) ||
        str_contains(message, STR("Error validating the login")) ||
        str_contains(message, STR("could not start ")))
        return ERROR_REFUSED;
    bool is_mistake = str_contains(message, STR("SemanticException")) ||
                      str_contains(message, STR("ParseException")) ||
                      str_contains(message, STR("AnalysisException")) ||
                      str_contains(message, STR("state=42"));
    return is_mistake && !str_contains(message, STR("Execution Error")) ? ERROR_USAGE
                                                                        : ERROR_TRANSIENT;
}

bool log_has_server_error(Str log)
{
    return str_contains(line_after(log, STR("Error: "), false), STR("Error while "));
}

bool server_error_of_log(Str log, Error *err)
{
    Str message = line_after(log, STR("Error: "), false);
    if (!message.data) {
        Str tail = str_trim(log);
        fail(err, ERROR_TRANSIENT, "beeline ended before the query did");
        return tail.size && error_detail(err, "Its last words: %.*s",
                                         STR_ARG(str_skip(tail, tail.size - MIN(tail.size, 500))));
    }
    fail(err, kind_of(message), "the cluster said: %.*s", STR_ARG(without_noise(message)));
    Str cause = line_after(log, STR("Caused by: "), true);
    return cause.data && error_detail(err, "The root cause: %.*s", STR_ARG(without_noise(cause)));
}
