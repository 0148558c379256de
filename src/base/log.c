#include "base/log.h"
#include "base/clock.h"
#include "base/log_event.h"
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

/* So that a value cannot pass for further fields. */
static void append_quoted(Buf *line, Str text)
{
    size_t start = 0;
    buf_append_char(line, '"');
    for (size_t at = 0; at < text.len; at++) {
        if (text.ptr[at] != '"' && text.ptr[at] != '\\')
            continue;
        buf_append_printable(line, str_slice(text, start, at));
        buf_append_char(line, '\\');
        start = at;
    }
    buf_append_printable(line, str_skip(text, start));
    buf_append_char(line, '"');
}

static void text_form(Buf *line, Str timestamp, const LogEvent *event)
{
    buf_format(line, "%.*s %-5s ", STR_ARG(timestamp), event->level);
    buf_append_printable(line, event->message);
    for (size_t i = 0; i < event->field_count; i++) {
        const LogField *field = &event->fields[i];
        buf_format(line, " %s=", field->name);
        if (field->text.ptr)
            append_quoted(line, field->text);
        else
            buf_format(line, "%" PRId64, field->number);
    }
}

static LogForm chosen_form = text_form;

void log_set_form(LogForm form)
{
    chosen_form = form;
}

void log_event(const LogEvent *event)
{
    int64_t millis = clock_epoch_millis();
    time_t seconds = millis / 1000;
    struct tm utc;
    char stamp[48];
    size_t len = strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &utc));
    snprintf(stamp + len, sizeof stamp - len, ".%03dZ", (int)(millis % 1000));

    Buf line = {0};
    chosen_form(&line, str_from(stamp), event);
    buf_append_char(&line, '\n');
    fwrite(line.data, 1, line.len, stderr);
    buf_free(&line);
}

PRINTF_LIKE(2, 0) static void write_line(const char *level, const char *format, va_list args)
{
    char message[4096];
    vsnprintf(message, sizeof message, format, args);
    log_event(&(LogEvent){.level = level, .dataset = "trawl.server", .message = str_from(message)});
}

#define DEFINE_LEVEL(function, level)      \
    void function(const char *format, ...) \
    {                                      \
        va_list args;                      \
        va_start(args, format);            \
        write_line(level, format, args);   \
        va_end(args);                      \
    }

DEFINE_LEVEL(log_info, "INFO")
DEFINE_LEVEL(log_warn, "WARN")
DEFINE_LEVEL(log_error, "ERROR")
