#include "job/cluster/beeline.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/descriptor.h"
#include "base/interrupt.h"
#include "base/limits.h"
#include "base/runtime.h"
#include "job/cluster/server_error.h"

#define POLL_MS 100
#define FAREWELL_MS 8000
#define KEPT_LOG_BYTES MIB

/* Beeline stops at the first error, so this answer proves that the statement before it succeeded.
 * The last digits show whether our text reaches the server as UTF-8. */
#define MARK_STATEMENT "SELECT concat('hivefeed-', 'mark-', hex('\xC3\xA9')) AS hivefeed_mark;\n"
#define MARK "hivefeed-mark-"

struct Beeline {
    pid_t pid;
    int input, output, log;
    bool busy;
    Buffer printed, logged;
};

bool beeline_check_command(const Names *command, Error *err)
{
    for (size_t i = 0; i < command->count; i++) {
        const char *word = command->items[i];
        if (strcmp(word, "-p") == 0 || strcasestr(word, "password=") ||
            strcmp(word, "--password") == 0) {
            fail(err, ERROR_USAGE,
                 "the cluster's command holds a password, which any user could read in the process "
                 "list");
            return error_hint(
                err, "Give beeline a password file with -w, or use beeline-hs2-connection.xml.");
        }
    }
    return true;
}

/* Not uv_spawn(): beeline opens /dev/stdin, which a socket cannot be, and it must be told if we are
 * killed. In a session of its own it has no terminal to take over, and gets only our signals. */
_Noreturn static void become_beeline(char *const *arguments, char *const *environment,
                                     const int child_ends[3])
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGINT);
    signal(SIGINT, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    for (int i = 0; i < 3; i++)
        dup2(child_ends[i], i);
    execvpe(arguments[0], arguments, environment);
    const char *const words[] = {"Error: could not start ", arguments[0], ": ",
                                 strerrordesc_np(errno), "\n"};
    for (size_t i = 0; i < COUNT_OF(words) && descriptor_write(STDERR_FILENO, str_of(words[i]));
         i++) {}
    _exit(127);
}

static char *const *arguments_of(const Names *command, Arena *arena)
{
    static const char *const options[] = {"--silent=true",       "--force=false",
                                          "--color=false",       "--showHeader=true",
                                          "--outputformat=tsv2", "-f",
                                          "/dev/stdin",          NULL};
    char **arguments = ARENA_ARRAY(arena, char *, command->count + COUNT_OF(options));
    memcpy(arguments, command->items, command->count * sizeof *arguments);
    memcpy(arguments + command->count, options, sizeof options);
    return arguments;
}

/* Java takes the encoding of its input from the locale. */
static char *const *utf8_environment(Arena *arena)
{
    Names variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (!str_starts_with(str_of(*variable), STR("LC_ALL=")))
            ARRAY_PUSH(arena, &variables, *variable);
    ARRAY_PUSH(arena, &variables, "LC_ALL=C.UTF-8");
    ARRAY_PUSH(arena, &variables, NULL);
    return (char *const *)variables.items;
}

bool beeline_start(const Names *command, Beeline **out, Error *err)
{
    OWNED(Arena) arena = arena_new();
    char *const *arguments = arguments_of(command, arena), *const *environment =
                                                               utf8_environment(arena);
    int input[2] = {-1, -1}, output[2] = {-1, -1}, log[2] = {-1, -1};
    bool piped =
        pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0 && pipe2(log, O_CLOEXEC) == 0;
    const int child_ends[] = {input[0], output[1], log[1]};
    OWNED(Beeline) self = NEW(Beeline);
    *self = (Beeline){
        .pid = piped ? fork() : -1, .input = input[1], .output = output[0], .log = log[0]};
    if (self->pid == 0)
        become_beeline(arguments, environment, child_ends);
    if (self->pid < 0)
        error_set_errno(err, "could not start \"%s\"", arguments[0]);
    for (size_t i = 0; i < COUNT_OF(child_ends); i++)
        close(child_ends[i]);
    TRY(self->pid > 0);
    fcntl(self->input, F_SETFL, O_NONBLOCK);
    *out = TAKE(self);
    return true;
}

static void take_from(int *descriptor, Buffer *into)
{
    ssize_t count = read(*descriptor, buffer_reserve(into, 64 * KIB), 64 * KIB);
    if (count > 0) {
        into->size += (size_t)count;
    } else if (count == 0 || errno != EINTR) {
        close(*descriptor);
        *descriptor = -1;
    }
}

/* Moves what it can each way, so that neither side blocks on a full pipe. */
static void exchange(Beeline *self, Str *unsent)
{
    struct pollfd pipes[] = {{self->output, POLLIN, 0},
                             {self->log, POLLIN, 0},
                             {unsent->size ? self->input : -1, POLLOUT, 0}};
    if (poll(pipes, COUNT_OF(pipes), POLL_MS) <= 0)
        return;
    if (pipes[0].revents)
        take_from(&self->output, &self->printed);
    if (pipes[1].revents)
        take_from(&self->log, &self->logged);
    if (self->logged.size > 2 * KEPT_LOG_BYTES)
        buffer_consume(&self->logged, KEPT_LOG_BYTES);
    ssize_t sent = pipes[2].revents ? write(self->input, unsent->data, unsent->size) : 0;
    *unsent = str_skip(*unsent, sent < 0 && errno == EPIPE ? unsent->size : (size_t)MAX(sent, 0));
}

static bool has_ended(const Beeline *self)
{
    return self->output < 0 && self->log < 0;
}

/* The offset just past the mark's line, or 0. */
static size_t end_of_mark(Str printed, size_t *mark)
{
    *mark = str_find(printed, STR("\n" MARK));
    size_t length =
        *mark == STR_NOT_FOUND ? STR_NOT_FOUND : str_find(str_skip(printed, *mark + 1), STR("\n"));
    return length == STR_NOT_FOUND ? 0 : *mark + length + 2;
}

static void keep_rows(Str printed, Arena *arena, Names *rows)
{
    for (Str line; str_split(&printed, '\n', &line);) {
        line.size -= str_ends_with(line, STR("\r"));
        /* Some builds of beeline echo each statement after their prompt. */
        bool is_echo = str_contains(line, STR("jdbc:")) && str_contains(line, STR("> "));
        if (str_trim(line).size && !is_echo && !str_contains(line, STR("hivefeed_mark")))
            ARRAY_PUSH(arena, rows, arena_cstr(arena, line));
    }
}

bool beeline_run(Beeline *self, const char *statement, Arena *arena, Names *rows, Error *err)
{
    Str unsent = str_of(arena_printf(arena, "%s;\n" MARK_STATEMENT, statement));
    size_t mark, end;
    self->busy = true;
    self->logged.size = 0;
    while (!(end = end_of_mark(buffer_str(&self->printed), &mark))) {
        TRY(interrupt_check(err));
        if (has_ended(self))
            return server_error_of_log(buffer_str(&self->logged), err);
        if (self->printed.size > LIMIT_LINE_BYTES)
            return fail(err, ERROR_USAGE, "a statement before the last printed more than %zu MiB",
                        LIMIT_LINE_BYTES / MIB);
        exchange(self, &unsent);
    }
    self->busy = false;
    Str printed = buffer_str(&self->printed);
    if (!str_starts_with(str_skip(printed, mark), STR("\n" MARK "C3A9"))) {
        fail(err, ERROR_REFUSED,
             "beeline does not read its script as UTF-8, and would garble text in the query");
        return error_hint(err, "Add -Dfile.encoding=UTF-8 to HADOOP_CLIENT_OPTS.");
    }
    /* In case a wrapper has turned --force back on. */
    if (log_has_server_error(buffer_str(&self->logged)))
        return server_error_of_log(buffer_str(&self->logged), err);
    if (rows)
        keep_rows(str_slice(printed, 0, mark), arena, rows);
    buffer_consume(&self->printed, end - 1);
    return true;
}

void beeline_free(Beeline *self)
{
    if (!self)
        return;
    close(self->input);
    /* As at Ctrl-C, beeline then cancels the statement. The end of its script closes the session.
     */
    if (self->pid > 0 && self->busy)
        kill(-self->pid, SIGINT);
    uint64_t deadline = clock_elapsed_ms() + FAREWELL_MS;
    while (self->pid > 0 && !has_ended(self) && clock_elapsed_ms() < deadline)
        exchange(self, &(Str){"", 0});
    if (self->pid > 0) {
        kill(-self->pid, SIGKILL);
        waitpid(self->pid, NULL, 0);
    }
    close(self->output);
    close(self->log);
    buffer_free(&self->printed);
    buffer_free(&self->logged);
    free(self);
}
