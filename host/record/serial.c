#include "serial.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "read/capture.h"
#include "write/output.h"

#define PROGRESS_MS 250

struct recording {
    int line, signals;
    FILE *capture;
    FILE *console;
    uint64_t bytes, samples, damaged;
    gint64 began_us;
    bool shows_progress;
    bool progress_is_up; /* on the terminal's last line */
    bool mid_line;       /* the board's text has not ended its line */
};

static void hide_progress(struct recording *recording)
{
    if (recording->progress_is_up)
        fputs("\r\033[K", stderr);
    recording->progress_is_up = false;
}

static void print_counts(const struct recording *recording)
{
    fprintf(stderr,
            "%" PRIu64 " samples, %" PRIu64 " damaged packets, %" PRIu64 " bytes in %" PRId64 " s",
            recording->samples, recording->damaged, recording->bytes,
            (g_get_monotonic_time() - recording->began_us) / G_USEC_PER_SEC);
}

static void show_progress(struct recording *recording)
{
    if (!recording->shows_progress || recording->mid_line)
        return;
    hide_progress(recording);
    print_counts(recording);
    fputs("; Ctrl-C ends", stderr);
    recording->progress_is_up = true;
}

/* A pulled cable is an end like any other. */
static ssize_t read_line(void *user, void *bytes, size_t size)
{
    struct recording *const recording = user;
    fflush(recording->console);
    fflush(recording->capture);
    for (;;) {
        show_progress(recording);
        struct pollfd waits[] = {{recording->line, POLLIN, 0}, {recording->signals, POLLIN, 0}};
        poll(waits, G_N_ELEMENTS(waits), PROGRESS_MS);
        if (waits[1].revents || ferror(recording->capture))
            return 0;
        const ssize_t got = waits[0].revents ? read(recording->line, bytes, size) : -1;
        if (got > 0) {
            recording->bytes += (size_t)got;
            fwrite(bytes, 1, (size_t)got, recording->capture);
            return got;
        }
        if (waits[0].revents && (got == 0 || errno != EAGAIN))
            return 0;
    }
}

static void pass_text(void *user, const void *bytes, size_t size)
{
    struct recording *const recording = user;
    hide_progress(recording);
    fwrite(bytes, 1, size, recording->console);
    recording->mid_line =
        ((const char *)bytes)[size - 1] != '\n' && isatty(fileno(recording->console));
}

static void count(const struct record *record, void *user)
{
    struct recording *const recording = user;
    recording->samples += record->kind == RECORD_SAMPLE ? record->sample.weight : 0;
    recording->damaged += record->kind == RECORD_DAMAGE ? record->count : 0;
}

/* Eight bits, no parity, no flow control, and nothing echoed or translated. */
static bool set_raw(int line, const char *device, int baud, GError **error)
{
    struct termios settings;
    if (tcgetattr(line, &settings) != 0)
        return FAIL(error,
                    "%s is not a serial line. To read a saved log, give it to report or convert.",
                    device);
    cfmakeraw(&settings);
    settings.c_cflag = (settings.c_cflag | CLOCAL | CREAD) & ~(tcflag_t)(CRTSCTS | CSTOPB);
    settings.c_iflag &= ~(tcflag_t)IXOFF;
    if (baud < 50 || cfsetspeed(&settings, (speed_t)baud) != 0)
        return FAIL_USAGE(error, "--baud must be a standard speed, such as 115200 or 921600");
    if (tcsetattr(line, TCSANOW, &settings) != 0)
        return FAIL(error, "cannot set %s to %d baud: %s", device, baud, g_strerror(errno));
    return true;
}

static int catch_endings(void)
{
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    signal(SIGPIPE, SIG_IGN); /* the capture matters more than whoever was reading the text */
    return signalfd(-1, &endings, SFD_CLOEXEC);
}

static bool record_from(int line, const char *device, const char *path, GError **error)
{
    g_auto(output_t) output = {0};
    if (!output_open(&output, path, (const char *[]){NULL}, error))
        return false;
    struct recording recording = {.line = line,
                                  .signals = catch_endings(),
                                  .capture = output.file,
                                  .console = output.file == stdout ? stderr : stdout,
                                  .began_us = g_get_monotonic_time(),
                                  .shows_progress = isatty(STDERR_FILENO)};
    struct capture_summary summary;
    g_autoptr(GError) problem = NULL;
    capture_read_from((struct source){read_line, pass_text, &recording}, path, count, &recording,
                      &summary, &problem);
    hide_progress(&recording);
    if (recording.bytes == 0)
        return FAIL(error,
                    "nothing arrived from %s. Check the cable, and that the board is running.",
                    device);
    if (!output_commit(&output, error))
        return false;

    fprintf(stderr, "tickprof: %s has ", path);
    print_counts(&recording);
    fputc('\n', stderr);
    if (problem)
        fprintf(stderr, "tickprof: note: %s\n", problem->message);
    return true;
}

bool record_serial(const char *device, int baud, const char *path, GError **error)
{
    const int line = open(device, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (line < 0)
        return FAIL(error, "cannot open %s: %s.%s", device, g_strerror(errno),
                    errno == EACCES ? " Join the group that owns it, usually dialout." : "");
    const bool ok = set_raw(line, device, baud, error) && record_from(line, device, path, error);
    close(line);
    return ok;
}
