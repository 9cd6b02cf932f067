#include "daemon/run_log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include "base/on_demand/systemd_symbols.h"
#include "values/instant.h"

static const LogSubject *installed;
static int error_stream = STDERR_FILENO;
static bool uses_journal;

/* The variable is inherited by programs whose output goes elsewhere, so it names the stream. */
static bool stderr_is_journal(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    if (!stream || fstat(STDERR_FILENO, &status) != 0)
        return false;
    OWNED(char) ours = memory_printf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return strcmp(stream, ours) == 0;
}

static int open_log(const char *state, int64_t run, int flags)
{
    OWNED(char) path = memory_printf("%s/logs/%" PRId64 ".log", state, run);
    return open(path, flags | O_CLOEXEC, 0660);
}

/* One write, so that processes do not mix their lines. A log that fails must not fail a run. */
static void write_line(int descriptor, const Buffer *line)
{
    while (write(descriptor, line->data, line->size) < 0 && errno == EINTR) {}
}

static bool write_to_journal(const LogSubject *subject, LogLevel level, const char *message)
{
    static const int priorities[] = {LOG_INFO, LOG_WARNING, LOG_ERR};
    /* The list of fields ends at the first NULL. */
    return sd_journal_send("MESSAGE=%s", message, "PRIORITY=%d", priorities[level],
                           "SYSLOG_IDENTIFIER=hivefeed", subject->job ? "HIVEFEED_JOB=%s" : NULL,
                           subject->job, subject->run ? "HIVEFEED_RUN=%" PRId64 : NULL,
                           subject->run, NULL) == 0;
}

void run_log_write(const LogSubject *subject, LogLevel level, const char *text)
{
    SCOPED_BUFFER line = {0};
    if (subject->job && subject->run)
        buffer_printf(&line, "%s #%" PRId64 ": ", subject->job, subject->run);
    else if (subject->job)
        buffer_printf(&line, "%s: ", subject->job);
    buffer_append_cstr(&line, text);
    if (!uses_journal || !write_to_journal(subject, level, buffer_cstr(&line))) {
        buffer_append_char(&line, '\n');
        write_line(error_stream, &line);
    }
    int file =
        subject->run ? open_log(subject->state, subject->run, O_WRONLY | O_APPEND | O_CREAT) : -1;
    if (file < 0)
        return;
    line.size = 0;
    buffer_printf(&line, "%s %s\n", instant_text(instant_now() / 1000 * 1000, NULL).text, text);
    write_line(file, &line);
    close(file);
}

static void write_about_installed(LogLevel level, const char *text)
{
    run_log_write(installed, level, text);
}

void run_log_install(const LogSubject *subject)
{
    installed = subject;
    uses_journal = stderr_is_journal();
    log_set_writer(write_about_installed);
}

void run_log_capture_streams(void)
{
    int file = open_log(installed->state, installed->run, O_WRONLY | O_APPEND | O_CREAT);
    if (file < 0)
        return;
    error_stream = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    dup2(file, STDOUT_FILENO);
    dup2(file, STDERR_FILENO);
    close(file);
}

bool run_log_read(const char *state, int64_t run, size_t limit, Buffer *out, Error *err)
{
    int file = open_log(state, run, O_RDONLY);
    if (file < 0)
        return errno == ENOENT || fail_errno(err, "could not open the log of run %" PRId64, run);
    off_t end = lseek(file, 0, SEEK_END), start = MAX(0, end - (off_t)limit);
    if (start)
        buffer_printf(out, "(the first %jd bytes are left out)\n", (intmax_t)start);
    size_t wanted = (size_t)MAX(0, end - start);
    ssize_t size = pread(file, buffer_reserve(out, wanted), wanted, start);
    out->size += (size_t)MAX(0, size);
    close(file);
    return size >= 0 || fail_errno(err, "could not read the log of run %" PRId64, run);
}

void run_log_prune(const char *state, int64_t before_ms)
{
    OWNED(char) path = memory_printf("%s/logs", state);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (str_ends_with(str_of(entry->d_name), STR(".log")) &&
            fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 &&
            status.st_mtim.tv_sec < before_ms / 1000)
            unlinkat(dirfd(folder), entry->d_name, 0);
    }
    closedir(folder);
}
