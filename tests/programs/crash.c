/* Works for 20 ms and then does CRASH. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef CRASH
#define CRASH abort()
#endif

static volatile int sink;
int *volatile nowhere;
void (*volatile nothing)(void);
void overflow(void);

__attribute__((noinline)) static void work(void)
{
    for (int i = 0; i < 5000000; i++)
        sink = i;
}

void overflow(void)
{
    volatile char bytes[1000];
    bytes[0] = 1;
    if (sink)
        overflow();
    sink = (unsigned char)bytes[0];
}

int main(void)
{
    work();
    puts("about to crash");
    CRASH;
    return 0;
}
