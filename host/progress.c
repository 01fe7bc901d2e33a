#include "progress.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static gint64 next_us;
static bool shown;

void progress_show(const char *what, uint64_t done, uint64_t total)
{
    const gint64 now_us = g_get_monotonic_time();
    if (!next_us)
        next_us = now_us + 500000;
    if (now_us < next_us || !total || !isatty(STDERR_FILENO))
        return;
    next_us = now_us + 100000;
    fprintf(stderr, "\r%s %.0f%%\033[K", what, 100 * (double)done / (double)total);
    shown = true;
}

void progress_end(void)
{
    if (shown)
        fputs("\r\033[K", stderr);
    shown = false;
}
