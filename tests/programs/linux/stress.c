/* stress CAPTURE: at 10 kHz, 64 threads at a time start and end while sampling is started and
 * stopped. It prints the process's CPU time while sampling was on, in ms. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "burn.h"
#include "tickprof/linux.h"

#define THREADS 64

static _Atomic int holding;

static void *work(void *unused)
{
    for (const long end = cpu_ms(CLOCK_THREAD_CPUTIME_ID) + 4;
         cpu_ms(CLOCK_THREAD_CPUTIME_ID) < end;) {
        for (volatile int i = 0; i < 50000; i++) {
        }
        while (holding)
            nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    }
    return unused;
}

/* The threads rest meanwhile, or the moment at which sampling changed would be too vague to check.
 */
static clock_t start_or_stop(int start)
{
    holding = 1;
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    if ((start ? tkp_start(TKP_HZ(10000)) : tkp_stop()) != TKP_OK)
        exit(1);
    const clock_t now = clock();
    holding = 0;
    return now;
}

int main(int argc, char **argv)
{
    if (argc != 2 || tkp_linux_init(&(struct tkp_linux_config){.path = argv[1]}) != TKP_OK)
        return 1;
    clock_t sampled = 0;
    pthread_t threads[THREADS];
    for (int round = 0; round < 12; round++) {
        /* So a stop and a start land among threads at every stage of their lives. */
        for (int i = 0; i < THREADS; i++) {
            if (i == (round ? THREADS / 4 : 0))
                sampled -= start_or_stop(1);
            if (round)
                pthread_join(threads[i], NULL);
            pthread_create(&threads[i], NULL, work, NULL);
        }
        sampled += start_or_stop(0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%ld\n", (long)sampled / 1000);
    return 0;
}
