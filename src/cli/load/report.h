/* What a load tells its user on standard error: rejected records, and a progress bar when that is a
 * terminal. Any thread may report. */
#pragma once
#include "cli/progress.h"
#include <pthread.h>

typedef struct Report {
    pthread_mutex_t lock;
    ProgressBar bar;
    uint64_t loaded, rejected;
    double fraction; /* Negative when the size of the input is unknown. */
} Report;

void report_begin(Report *report);
void report_position(Report *report, uint64_t bytes, uint64_t total_bytes);
void report_loaded(Report *report, size_t count);
void report_rejected(Report *report, const char *file, size_t line, Str reason);
/* Prints the totals on standard output. */
void report_end(Report *report, const char *index);
