#include "cli/progress.h"
#include "base/clock.h"
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { BAR_WIDTH = 24, REDRAW_NANOS = 100 * NANOS_PER_MILLI };

ProgressBar progress_begin(void)
{
    int64_t now = clock_nanos();
    return (ProgressBar){
        .on_terminal = isatty(STDERR_FILENO), .start_nanos = now, .drawn_nanos = now};
}

double progress_seconds(const ProgressBar *progress)
{
    return (double)(clock_nanos() - progress->start_nanos) / 1e9;
}

void progress_erase(ProgressBar *progress)
{
    if (progress->is_shown)
        fputs("\r\033[K", stderr);
    progress->is_shown = false;
}

void progress_draw(ProgressBar *progress, uint64_t documents, double fraction)
{
    if (!progress->on_terminal || clock_nanos() - progress->drawn_nanos < REDRAW_NANOS)
        return;
    char bar[BAR_WIDTH + 24] = "";
    if (fraction >= 0) {
        fraction = MIN(fraction, 1.0);
        snprintf(bar, sizeof bar, "[%*s] %3d%%  ", BAR_WIDTH, "", (int)(fraction * 100));
        memset(bar + 1, '#', (size_t)(fraction * BAR_WIDTH));
    }
    fprintf(stderr, "\r%s%" PRIu64 " documents, %.0f a second\033[K", bar, documents,
            (double)documents / progress_seconds(progress));
    progress->drawn_nanos = clock_nanos();
    progress->is_shown = true;
}
