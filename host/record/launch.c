#include "launch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "entry.h"
#include "tickprof/preload.h"

static char *find_library(void)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    return g_canonicalize_filename("../../lib/libtickprof-preload.so", self ? self : "/");
}

/* The program reaches our descriptors through /proc, so it inherits none, even across an exec. So
 * it does the library, whose own path may hold a space or a colon, at which LD_PRELOAD is split. */
static GStrv make_environment(int library, int pipe, uint32_t interval_ns)
{
    const char *const theirs = g_getenv("LD_PRELOAD");
    g_autofree char *preload = g_strdup_printf("/proc/%d/fd/%d%s%s", getpid(), library,
                                               theirs ? ":" : "", theirs ? theirs : "");
    g_autofree char *record = g_strdup_printf("%u /proc/%d/fd/%d", interval_ns, getpid(), pipe);
    return g_environ_setenv(g_environ_setenv(g_get_environ(), "LD_PRELOAD", preload, true),
                            TKP_RECORD_VARIABLE, record, true);
}

static void copy_available(int pipe, FILE *capture, struct outcome *outcome)
{
    char buffer[1 << 16];
    for (ssize_t size; (size = read(pipe, buffer, sizeof buffer)) > 0;
         outcome->bytes += (size_t)size)
        fwrite(buffer, 1, (size_t)size, capture);
}

/* Signals from the terminal reach the program by themselves. Others are passed on. Either way this
 * goes on until the program ends, and the capture is whole. */
static void follow(pid_t child, int pipe, int signals, FILE *capture, struct outcome *outcome)
{
    int status = 0;
    for (bool ended = false; !ended;) {
        poll((struct pollfd[]){{pipe, POLLIN, 0}, {signals, POLLIN, 0}}, 2, -1);
        for (struct signalfd_siginfo info; read(signals, &info, sizeof info) > 0;)
            if (info.ssi_signo != SIGCHLD && info.ssi_code != SI_KERNEL)
                kill(child, (int)info.ssi_signo);
        ended = waitpid(child, &status, WNOHANG) != 0;
        copy_available(pipe, capture, outcome);
    }
    outcome->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* Not g_spawn_async(), which resets some signals, and would pass on our mask. */
static void become(const char *path, char **argv, char **environment, const sigset_t *mask,
                   sighandler_t on_child)
{
    signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvpe(path, argv, environment);
    fprintf(stderr, "tickprof: cannot run %s: %s\n", path, g_strerror(errno));
    _exit(127);
}

bool launch(const char *path, char **argv, uint32_t interval_ns, FILE *capture,
            struct outcome *outcome, GError **error)
{
    g_autofree char *library_path = find_library();
    if (!check_entry(path, library_path, error))
        return false;

    sigset_t watched, mask;
    sigemptyset(&watched);
    static const int numbers[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaddset(&watched, numbers[i]);
    sigprocmask(SIG_BLOCK, &watched, &mask);
    const sighandler_t on_child = signal(SIGCHLD, SIG_DFL);

    /* They stay open until this process ends, which is next. */
    int ends[2];
    const int library = open(library_path, O_RDONLY | O_CLOEXEC);
    const int signals = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
    if (library < 0 || signals < 0 || pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return FAIL(error, "cannot run %s: %s", path, g_strerror(errno));
    g_auto(GStrv) environment = make_environment(library, ends[1], interval_ns);
    const pid_t child = fork();
    if (child < 0)
        return FAIL(error, "cannot run %s: %s", path, g_strerror(errno));
    if (child == 0)
        become(path, argv, environment, &mask, on_child);
    follow(child, ends[0], signals, capture, outcome);
    return true;
}
