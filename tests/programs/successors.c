/* Threads end inside a label, a suppression and a task. Then others take over their cores. */
#include <pthread.h>

#include "tickprof/tickprof.h"

#define THREADS 3

static void *leave_things_open(void *task)
{
    tkp_label_push("left", NULL);
    tkp_suppress_begin();
    tkp_task_begin(task, "gone", NULL, NULL, NULL);
    tkp_task_switch(task);
    for (volatile int i = 0; i < 100000; i++) /* so that each has a core of its own */
        __asm__ volatile("yield");
    pthread_exit(NULL);
}

static void *successor(void *result)
{
    for (volatile int i = 0; i < 2000000; i++) {
    }
    return result;
}

static int run_on_each_core(void *(*body)(void *))
{
    static struct tkp_task tasks[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, body, &tasks[i]) != 0)
            return 1;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}

int main(void)
{
    return run_on_each_core(leave_things_open) || run_on_each_core(successor);
}
