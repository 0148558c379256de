#include "base/log.h"
#include "base/buf.h"
#include "base/clock.h"
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

PRINTF_LIKE(2, 0) static void write_line(const char *level, const char *format, va_list args)
{
    char message[4096];
    vsnprintf(message, sizeof message, format, args);
    int64_t millis = clock_epoch_millis();
    time_t seconds = millis / 1000;
    struct tm utc;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &utc));

    Buf line = {0};
    buf_format(&line, "%s.%03dZ %-5s ", stamp, (int)(millis % 1000), level);
    buf_append_printable(&line, str_from(message));
    buf_append_char(&line, '\n');
    fwrite(line.data, 1, line.len, stderr);
    buf_free(&line);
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
