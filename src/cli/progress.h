/* A line on standard error that counts documents, if that is a terminal. */
#pragma once
#include "base/str.h"

typedef struct ProgressBar {
    bool on_terminal, is_shown;
    int64_t start_nanos, drawn_nanos;
} ProgressBar;

ProgressBar progress_begin(void);
/* Cheap to call often. `fraction` is negative when the whole is unknown. */
void progress_draw(ProgressBar *progress, uint64_t documents, double fraction);
void progress_erase(ProgressBar *progress);
double progress_seconds(const ProgressBar *progress);
