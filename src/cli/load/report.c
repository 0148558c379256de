#include "cli/load/report.h"
#include "base/clock.h"
#include "cli/command.h"
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { BAR_WIDTH = 24, REDRAW_NANOS = 100 * NANOS_PER_MILLI, REJECTIONS_ON_TERMINAL = 50 };

void report_begin(Report *report)
{
    int64_t now = clock_nanos();
    *report = (Report){.lock = PTHREAD_MUTEX_INITIALIZER,
                       .on_terminal = isatty(STDERR_FILENO),
                       .start_nanos = now,
                       .drawn_nanos = now};
}

static double elapsed_seconds(const Report *report)
{
    return (double)(clock_nanos() - report->start_nanos) / 1e9;
}

static void erase_bar(Report *report)
{
    if (report->bar_is_shown)
        fputs("\r\033[K", stderr);
    report->bar_is_shown = false;
}

static void draw_bar(Report *report)
{
    int64_t now = clock_nanos();
    if (!report->on_terminal || now - report->drawn_nanos < REDRAW_NANOS)
        return;
    char bar[BAR_WIDTH + 16] = "";
    if (report->fraction >= 0) {
        snprintf(bar, sizeof bar, "[%*s] %3d%%  ", BAR_WIDTH, "", (int)(report->fraction * 100));
        memset(bar + 1, '#', (size_t)(report->fraction * BAR_WIDTH));
    }
    fprintf(stderr, "\r%s%" PRIu64 " documents, %.0f a second\033[K", bar, report->loaded,
            (double)report->loaded / elapsed_seconds(report));
    report->drawn_nanos = now;
    report->bar_is_shown = true;
}

void report_position(Report *report, uint64_t bytes, uint64_t total_bytes)
{
    pthread_mutex_lock(&report->lock);
    report->fraction = total_bytes ? (double)MIN(bytes, total_bytes) / (double)total_bytes : -1;
    draw_bar(report);
    pthread_mutex_unlock(&report->lock);
}

void report_loaded(Report *report, size_t count)
{
    pthread_mutex_lock(&report->lock);
    report->loaded += count;
    draw_bar(report);
    pthread_mutex_unlock(&report->lock);
}

void report_rejected(Report *report, const char *file, size_t line, Str reason)
{
    pthread_mutex_lock(&report->lock);
    if (++report->rejected <= REJECTIONS_ON_TERMINAL || !report->on_terminal) {
        erase_bar(report);
        command_say("%s:%zu: %.*s", file, line, STR_ARG(reason));
    } else if (report->rejected == REJECTIONS_ON_TERMINAL + 1) {
        erase_bar(report);
        command_say("Further rejections are only counted. Add 2>FILE to list them all.");
    }
    pthread_mutex_unlock(&report->lock);
}

void report_end(Report *report, const char *index)
{
    erase_bar(report);
    printf("Loaded %" PRIu64 " document%s into %s in %.1f s", report->loaded,
           report->loaded == 1 ? "" : "s", index, elapsed_seconds(report));
    if (report->rejected)
        printf("; %" PRIu64 " rejected", report->rejected);
    puts(".");
    fflush(stdout);
}
