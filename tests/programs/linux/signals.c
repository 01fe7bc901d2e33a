/* Two threads and their signal handlers push, pop and mark as fast as they can, while fibers are
 * switched in and out. It prints how many markers it made. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>

#include "tickprof/linux.h"

static _Atomic long markers;
static volatile unsigned sink;
static ucontext_t scheduler, fiber;

static void on_alarm(int signal)
{
    (void)signal;
    /* NOLINTBEGIN(bugprone-signal-handler) */
    TKP_LABEL("handler", "signal");
    tkp_mark("from handler");
    /* NOLINTEND(bugprone-signal-handler) */
    markers++;
}

static long cpu_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

__attribute__((noinline)) static void *churn(void *name)
{
    for (const long end = cpu_ms() + 200; cpu_ms() < end; markers++) {
        tkp_mark("from thread");
        for (int i = 0; i < 2000; i++) {
            TKP_LABEL(name, "thread");
            sink++;
        }
    }
    return NULL;
}

static void in_fiber(void)
{
    TKP_LABEL("fiber's own", NULL);
    swapcontext(&fiber, &scheduler);
    churn("third");
}

static void resume(struct tkp_task *task)
{
    tkp_task_switch(task);
    swapcontext(&scheduler, &fiber);
    tkp_task_switch(NULL);
}

int main(int argc, char **argv)
{
    static char stack[1 << 17];
    struct tkp_task task;
    tkp_task_begin(&task, "fiber", NULL, stack, stack + sizeof stack);
    if (argc < 2 || tkp_linux_init(&(struct tkp_linux_config){.path = argv[1]}) ||
        tkp_start(TKP_HZ(4000)))
        return 1;
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);

    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &scheduler;
    makecontext(&fiber, in_fiber, 0);
    resume(&task);
    pthread_t other;
    pthread_create(&other, NULL, churn, "second");
    churn("first");
    pthread_join(other, NULL);
    resume(&task);
    tkp_task_end(&task);

    signal(SIGALRM, SIG_IGN);
    printf("%ld\n", markers);
    return tkp_stop() != TKP_OK;
}
