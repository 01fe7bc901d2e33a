/* Four threads, each in a function of its own, until 400 ms have passed. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

static inline __attribute__((always_inline)) void work(void)
{
    for (uint64_t now = 0; now < 25000000;) {
        for (volatile int i = 0; i < 2000; i++) {
        }
        __asm__ volatile("yield; mrs %0, cntvct_el0" : "=r"(now));
    }
}

#define THREAD(name)                                                                               \
    __attribute__((noinline)) static void *name(void *result)                                      \
    {                                                                                              \
        work();                                                                                    \
        puts(#name);                                                                               \
        return result;                                                                             \
    }

THREAD(north)
THREAD(east)
THREAD(south)
THREAD(west)

int main(void)
{
    void *(*const others[])(void *) = {east, south, west};
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        if (pthread_create(&threads[i], NULL, others[i], NULL) != 0)
            return 1;
    north(NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
