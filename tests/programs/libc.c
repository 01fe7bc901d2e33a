/* Uses what the board promises of the C library, and ends with the status 42. */
#include <errno.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MIB (1U << 20)

static _Thread_local int per_thread = 7;
static int constructed;
static jmp_buf escape;

/* The board has functions of these names too. */
int boot = 1, uart_init = 2;

__attribute__((constructor)) static void construct(void)
{
    constructed = 1;
}

static void say_goodbye(void)
{
    printf("no newline at the end");
}

static int heap_is_reused_and_zeroed(void)
{
    for (int i = 0; i < 8; i++) {
        volatile char *const block = calloc(40, MIB);
        const int zeroed = block && block[39 * (size_t)MIB] == 0;
        if (zeroed)
            block[39 * (size_t)MIB] = 1;
        free((void *)block);
        if (!zeroed)
            return 0;
    }
    return 1;
}

static long slept_ms(long ms)
{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    nanosleep(&(struct timespec){.tv_nsec = ms * 1000000}, NULL);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec) / 1000000;
}

int main(int argc, char **argv)
{
    atexit(say_goodbye);
    printf("%d %s %d %d %d\n", argc, argv[0], constructed, per_thread, boot + uart_init);
    volatile double two = 2;
    printf("%.6f %.6f %.3Lf\n", sqrt(two), sin(two), (long double)two / 3);
    printf("heap %d\n", heap_is_reused_and_zeroed());
    void *volatile too_much = malloc(4000 * (size_t)MIB);
    printf("too much: %s\n", too_much ? "given" : strerror(errno));
    free(too_much);
    if (setjmp(escape) == 0)
        longjmp(escape, 1);
    fprintf(stderr, "slept %ld ms\n", slept_ms(250));
    exit(42);
}
