/* Calls gperftools' own signal handler on a stack of 16 frames, for callgrind to count. */
#include <gperftools/profiler.h>
#include <signal.h>
#include <stddef.h>
#include <ucontext.h>

#include "gperftools_cost.h"

#define DEPTH 16

void counted(const struct sigaction *action, ucontext_t *context);

static volatile int sink;

__attribute__((noinline)) void counted(const struct sigaction *action, ucontext_t *context)
{
    for (int i = 0; i < GPERFTOOLS_CALLS; i++)
        action->sa_sigaction(SIGPROF, &(siginfo_t){.si_signo = SIGPROF}, context);
}

__attribute__((noinline)) static void descend(int frames)
{
    if (frames > 1) {
        descend(frames - 1);
    } else {
        struct sigaction action;
        ucontext_t context;
        sigaction(SIGPROF, NULL, &action);
        getcontext(&context);
        action.sa_sigaction(SIGPROF, &(siginfo_t){.si_signo = SIGPROF}, &context); /* warms it up */
        counted(&action, &context);
    }
    sink = frames;
}

int main(void)
{
    if (!ProfilerStart("/dev/null"))
        return 1;
    sigset_t real_ticks; /* one inside our own call of the handler would deadlock */
    sigemptyset(&real_ticks);
    sigaddset(&real_ticks, SIGPROF);
    sigprocmask(SIG_BLOCK, &real_ticks, NULL);
    descend(DEPTH - 2); /* main and its caller have a frame each */
    ProfilerStop();
    return 0;
}
