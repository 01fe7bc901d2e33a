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

struct follower {
    pid_t child;
    int pipe, signals;
    FILE *capture;
    bool has_ended;
    struct outcome *outcome;
};

/* Signals from the terminal reach the program by themselves. Others are passed on. */
static void await(struct follower *follower)
{
    poll((struct pollfd[]){{follower->pipe, POLLIN, 0}, {follower->signals, POLLIN, 0}}, 2, -1);
    for (struct signalfd_siginfo info; read(follower->signals, &info, sizeof info) > 0;)
        if (info.ssi_signo != SIGCHLD && info.ssi_code != SI_KERNEL)
            kill(follower->child, (int)info.ssi_signo);
    int status = 0;
    follower->has_ended = waitpid(follower->child, &status, WNOHANG) != 0;
    follower->outcome->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* Copies what comes next. Nothing but the program's end is an end, so the capture is whole. */
static ssize_t copy_next(void *user, void *bytes, size_t size)
{
    struct follower *const follower = user;
    ssize_t got;
    while ((got = read(follower->pipe, bytes, size)) <= 0 && !follower->has_ended)
        await(follower);
    got = MAX(got, 0);
    fwrite(bytes, 1, (size_t)got, follower->capture);
    follower->outcome->bytes += (uint64_t)got;
    return got;
}

static void see_record(const struct record *record, void *health)
{
    if (record->kind == RECORD_HEADER)
        health_see_header(health, record->header);
}

static void follow(struct follower *follower)
{
    struct health *const health = &follower->outcome->health;
    capture_read_from((struct source){copy_next, NULL, follower}, "", see_record, health,
                      &health->capture, NULL);
    for (char rest[4096]; copy_next(follower, rest, sizeof rest);) {
    }
}

/* Not g_spawn_async(), which resets some signals, and would pass on our mask. */
static void become(const char *path, char **argv, char **environment, const sigset_t *mask,
                   sighandler_t on_child)
{
    signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvpe(path, argv, environment);
    fprintf(stderr, "tickprof: cannot run %s: %s. Check that it runs without tickprof.\n", path,
            g_strerror(errno));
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
        return FAIL_SYSTEM(error, errno, "cannot run %s", path);
    g_auto(GStrv) environment = make_environment(library, ends[1], interval_ns);
    const pid_t child = fork();
    if (child < 0)
        return FAIL_SYSTEM(error, errno, "cannot run %s", path);
    if (child == 0 && capture == stdout)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    if (child == 0)
        become(path, argv, environment, &mask, on_child);
    signal(SIGPIPE, SIG_IGN); /* the program runs to its end, whatever becomes of the capture */
    follow(&(struct follower){child, ends[0], signals, capture, false, outcome});
    return true;
}
