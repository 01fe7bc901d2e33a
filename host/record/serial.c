#include "serial.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "input.h"
#include "monitor.h"
#include "write/output.h"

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
        return FAIL_SYSTEM(error, errno, "cannot set %s to %d baud", device, baud);
    return true;
}

struct recording {
    const char *device;
    int line;
    int signals; /* those that end it wait here */
    struct monitor monitor;
};

/* A pulled cable is an end like any other. */
static bool copy(struct recording *recording, const struct output *output, GError **error)
{
    bool any_arrived = false;
    for (bool ends = false; !ends;) {
        struct pollfd waits[] = {{recording->line, POLLIN, 0},
                                 {recording->signals, POLLIN, 0},
                                 monitor_readiness(&recording->monitor)};
        poll(waits, G_N_ELEMENTS(waits), -1);
        char bytes[1 << 16];
        const ssize_t got = waits[0].revents ? read(recording->line, bytes, sizeof bytes) : -1;
        ends = waits[1].revents || (waits[0].revents && (got == 0 || (got < 0 && errno != EAGAIN)));
        any_arrived |= got > 0;

        const size_t size = (size_t)MAX(got, 0);
        if (fwrite(bytes, 1, size, output->file) != size || fflush(output->file) != 0)
            return FAIL_SYSTEM(error, errno, "cannot write %s", output->name);
        monitor_feed(&recording->monitor, bytes, size);
    }
    return any_arrived ||
           FAIL(error, "nothing arrived from %s. Check the cable, and that the board is running.",
                recording->device);
}

/* Signals ask for the end until the capture is in its place, and then act as they did before. */
static bool save(struct recording *recording, const char *path, GError **error)
{
    g_auto(output_t) output = {0};
    if (!output_open(&output, path, (const char *[]){input_elf(), NULL}, error))
        return false;
    sigset_t endings, before;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    sigprocmask(SIG_BLOCK, &endings, &before);
    signal(SIGPIPE, SIG_IGN); /* the capture matters more than the monitor */
    recording->signals = signalfd(-1, &endings, SFD_CLOEXEC | SFD_NONBLOCK);

    const bool saved = copy(recording, &output, error) && output_commit(&output, error);
    for (struct signalfd_siginfo taken; read(recording->signals, &taken, sizeof taken) > 0;) {
    }
    close(recording->signals);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return saved;
}

static bool record_from(int line, struct program *program, const char *device, const char *path,
                        GError **error)
{
    struct recording recording = {.device = device, .line = line};
    if (!monitor_start(&recording.monitor, g_str_equal(path, "-") ? stderr : stdout, program,
                       error))
        return false;
    const bool saved = save(&recording, path, error);
    monitor_finish(&recording.monitor);
    return saved;
}

static bool explain_closed(const char *device, GError **error)
{
    if (errno != EACCES && errno != ENOENT)
        return FAIL_SYSTEM(error, errno, "cannot open %s", device);
    return FAIL(error, "cannot open %s: %s. %s", device, g_strerror(errno),
                errno == EACCES ? "Join the group that owns it, usually dialout."
                                : "Plug the adapter in, and find its name in /dev/serial/by-id/.");
}

bool record_serial(const char *device, int baud, const char *path, GError **error)
{
    g_autoptr(program_t) program = input_elf() ? input_program(error) : NULL;
    if (input_elf() && !program)
        return false;
    const int line = open(device, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (line < 0)
        return explain_closed(device, error);
    const bool ok =
        set_raw(line, device, baud, error) && record_from(line, program, device, path, error);
    close(line);
    return ok;
}
