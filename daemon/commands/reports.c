/* reports.c: the commands that show what the daemon is doing and has done. */
#include <inttypes.h>
#include <stdio.h>

#include "daemon/commands/client.h"
#include "daemon/commands/commands.h"
#include "values/unicode.h"

#define MOST_COLUMNS 8

/* Cells row by row, the headings first. */
typedef struct Sheet {
    Arena *arena;
    size_t columns;
    Names cells;
} Sheet;

/* Only its first line is shown. */
static void add_cell(Sheet *sheet, const char *text)
{
    text = text ? text : "-";
    char *cell = arena_cstr(sheet->arena, (Str){text, strcspn(text, "\n")});
    for (char *c = cell; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = ' ';
    ARRAY_PUSH(sheet->arena, &sheet->cells, cell);
}

static Sheet sheet_new(Arena *arena, const char *headings)
{
    Sheet sheet = {arena};
    for (Str rest = str_of(headings), heading; str_split(&rest, ',', &heading); sheet.columns++)
        add_cell(&sheet, arena_cstr(arena, heading));
    return sheet;
}

static void add_number(Sheet *sheet, const json_t *object, const char *key)
{
    add_cell(sheet, arena_printf(sheet->arena, "%" PRId64, wire_get_int(object, key)));
}

/* Without its milliseconds. */
static void add_time(Sheet *sheet, const json_t *object, const char *key)
{
    const char *time = wire_get_text(object, key), *dot = time ? strchr(time, '.') : NULL;
    add_cell(sheet,
             dot ? arena_printf(sheet->arena, "%.*s%s", (int)(dot - time), time, dot + 4) : time);
}

static void add_remark(Sheet *sheet, const json_t *object, const char *error_key)
{
    const char *note = wire_get_text(object, "note"), *error = wire_get_text(object, error_key);
    add_cell(sheet, note ? note : error ? error : "");
}

static void print_sheet(const Sheet *sheet)
{
    size_t widths[MOST_COLUMNS] = {0};
    for (size_t i = 0; i < sheet->cells.count; i++) {
        size_t *width = &widths[i % sheet->columns];
        *width = MAX(*width, utf8_length(str_of(sheet->cells.items[i])));
    }
    SCOPED_BUFFER text = {0};
    for (size_t i = 0, owed = 0; i < sheet->cells.count; i++) {
        Str cell = str_of(sheet->cells.items[i]);
        buffer_append_repeated(&text, ' ', cell.size ? owed : 0);
        buffer_append(&text, cell);
        owed = widths[i % sheet->columns] - utf8_length(cell) + 2;
        if ((i + 1) % sheet->columns == 0) {
            buffer_append_char(&text, '\n');
            owed = 0;
        }
    }
    fwrite(text.data, 1, text.size, stdout);
}

static void print_problem(const json_t *object)
{
    const char *problem = wire_get_text(object, "problem");
    if (problem)
        printf("\n%s\n", problem);
}

static void show_status(const json_t *reply)
{
    OWNED(Arena) arena = arena_new();
    Sheet sheet = sheet_new(arena, "JOB,STATE,SCHEDULE,NEXT,QUEUED,LAST RUN,ENDED,NOTE");
    const json_t *jobs = json_object_get(reply, "jobs");
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const json_t *job = json_array_get(jobs, i);
        const char *last = wire_get_text(job, "last_state");
        add_cell(&sheet, wire_get_text(job, "job"));
        add_cell(&sheet, wire_get_text(job, "state"));
        add_cell(&sheet, wire_get_text(job, "schedule"));
        add_time(&sheet, job, "next");
        add_number(&sheet, job, "queued");
        add_cell(&sheet,
                 last ? arena_printf(arena, "%" PRId64 " %s", wire_get_int(job, "last_run"), last)
                      : NULL);
        add_time(&sheet, job, "last_finished");
        add_remark(&sheet, job, "last_error");
    }
    print_sheet(&sheet);
    print_problem(reply);
    for (size_t i = 0; i < json_array_size(jobs); i++)
        print_problem(json_array_get(jobs, i));
}

static bool run_status(Invocation *invocation, Error *err)
{
    const Names *operands = &invocation->operands;
    OWNED(json_t) request = json_pack("{ss}", "command", "status");
    return request_put_text(request, "job", operands->count ? operands->items[0] : NULL, err) &&
           client_ask(invocation, TAKE(request), show_status, err);
}

static const Flag json_only[] = {JSON_FLAG, {0}};

const Command status_command = {
    "status",  "[NAME]",  0, 1, "Show each job's state, its next slot and its last run.",
    json_only, run_status};

/* Those that are still owed are in the run's note. */
static const char *settled_deliveries(const json_t *run, Arena *arena)
{
    const json_t *deliveries = json_object_get(run, "deliveries");
    const char *text = "";
    for (size_t i = 0; i < json_array_size(deliveries); i++) {
        const json_t *delivery = json_array_get(deliveries, i);
        text =
            arena_printf(arena, "%s%s%s: %s", text, i ? ", " : "",
                         wire_get_text(delivery, "destination"), wire_get_text(delivery, "state"));
    }
    return text;
}

static void show_history(const json_t *reply)
{
    OWNED(Arena) arena = arena_new();
    Sheet sheet = sheet_new(arena, "RUN,SLOT,STATE,CAUSE,ATTEMPTS,ENDED,ROWS,NOTE");
    const json_t *runs = json_object_get(reply, "runs");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        add_number(&sheet, run, "id");
        add_time(&sheet, run, "slot");
        add_cell(&sheet, wire_get_text(run, "state"));
        add_cell(&sheet, wire_get_text(run, "cause"));
        add_number(&sheet, run, "attempts");
        add_time(&sheet, run, "finished");
        add_number(&sheet, run, "rows_written");
        if (json_object_get(run, "deliveries") && !json_object_get(run, "note"))
            add_cell(&sheet, settled_deliveries(run, arena));
        else
            add_remark(&sheet, run, "error");
    }
    print_sheet(&sheet);
}

static bool run_history(Invocation *invocation, Error *err)
{
    OWNED(json_t) request = json_pack("{ss}", "command", "history");
    return request_put_text(request, "job", invocation->operands.items[0], err) &&
           request_put_number(request, "limit", flag_value(invocation, "limit"), err) &&
           client_ask(invocation, TAKE(request), show_history, err);
}

static const Flag history_flags[] = {
    {"limit", 0, "COUNT", "How many runs to show. Default: 20."},
    JSON_FLAG,
    {0},
};

const Command history_command = {
    "history", "NAME", 1, 1, "List a job's runs, newest first.", history_flags, run_history};

static void show_log(const json_t *reply)
{
    const json_t *log = json_object_get(reply, "log"), *run = json_object_get(reply, "run");
    const char *error = wire_get_text(run, "error");
    if (json_string_length(log))
        fwrite(json_string_value(log), 1, json_string_length(log), stdout);
    else
        printf("Run %" PRId64 " has no log. Its state is \"%s\".\n%s%s", wire_get_int(run, "id"),
               wire_get_text(run, "state"), error ? error : "", error ? "\n" : "");
}

static bool run_logs(Invocation *invocation, Error *err)
{
    OWNED(json_t) request = json_pack("{ss}", "command", "logs");
    return request_put_number(request, "run", invocation->operands.items[0], err) &&
           client_ask(invocation, TAKE(request), show_log, err);
}

const Command logs_command = {"logs", "RUN", 1, 1, "Print a run's log.", json_only, run_logs};
