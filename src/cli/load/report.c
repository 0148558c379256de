#include "cli/load/report.h"
#include "cli/command.h"
#include <inttypes.h>
#include <stdio.h>

enum { REJECTIONS_ON_TERMINAL = 50 };

void report_begin(Report *report)
{
    *report = (Report){.lock = PTHREAD_MUTEX_INITIALIZER, .bar = progress_begin()};
}

void report_position(Report *report, uint64_t bytes, uint64_t total_bytes)
{
    pthread_mutex_lock(&report->lock);
    report->fraction = total_bytes ? (double)MIN(bytes, total_bytes) / (double)total_bytes : -1;
    progress_draw(&report->bar, report->loaded, report->fraction);
    pthread_mutex_unlock(&report->lock);
}

void report_loaded(Report *report, size_t count)
{
    pthread_mutex_lock(&report->lock);
    report->loaded += count;
    progress_draw(&report->bar, report->loaded, report->fraction);
    pthread_mutex_unlock(&report->lock);
}

void report_rejected(Report *report, const char *file, size_t line, Str reason)
{
    pthread_mutex_lock(&report->lock);
    if (++report->rejected <= REJECTIONS_ON_TERMINAL || !report->bar.on_terminal) {
        progress_erase(&report->bar);
        if (line)
            command_say("%s:%zu: %.*s", file, line, STR_ARG(reason));
        else
            command_say("%s: %.*s", file, STR_ARG(reason));
    } else if (report->rejected == REJECTIONS_ON_TERMINAL + 1) {
        progress_erase(&report->bar);
        command_say("Further rejections are only counted. Add 2>FILE to list them all.");
    }
    pthread_mutex_unlock(&report->lock);
}

void report_end(Report *report, const char *index)
{
    progress_erase(&report->bar);
    printf("Loaded %" PRIu64 " document%s into %s in %.1f s", report->loaded,
           report->loaded == 1 ? "" : "s", index, progress_seconds(&report->bar));
    if (report->rejected)
        printf("; %" PRIu64 " rejected", report->rejected);
    puts(".");
    fflush(stdout);
}
