/* Addresses that do not lie in what they are of. MOVED gives everything other neighbours, and
 * EDITED makes one small change to each function. Link it with -fdata-sections. */
#include <stdlib.h>

#define KEEP __attribute__((noinline))

#ifdef EDITED
#define EDIT(before, after) after
#else
#define EDIT(before, after) before
#endif

#ifdef MOVED
#define NEIGHBOUR(n) int newcomer##n[8] = {1}
#define FILLING 0x400000
#else
#define NEIGHBOUR(n) int neighbour##n[4] = {1}
#define FILLING 4
#endif

NEIGHBOUR(1);
int walked[100] = {1};
NEIGHBOUR(2);
int other[100] = {1};
NEIGHBOUR(3);
char filling[FILLING];

__thread int thread_filling[FILLING / 1000 + 1] = {1};
__thread int thread_first, thread_second;
__thread int thread_more_filling[FILLING / 1000 + 1];

#ifdef MOVED
__attribute__((section("commands"))) int early_command = 3;
#endif
__attribute__((section("commands"))) int command = 1;
#ifdef MOVED
__attribute__((section("commands"))) int late_command = 4;
__attribute__((section("options"))) int early_option = 5;
#endif
__attribute__((section("options"))) int option = 2;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern int __start_commands[], __stop_commands[], __start_options[], __stop_options[];
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern char end[], etext[];

KEEP void uses_end(void)
{
    const int *at = EDIT(walked, other);
    __asm__("" : "+r"(at));
    do
        srand((unsigned)*at++);
    while (at != EDIT(walked, other) + 100);
}

KEEP int uses_bias(long index)
{
    return EDIT(walked, other)[index - 1];
}

KEEP void uses_range(void)
{
    for (const int *at = EDIT(__start_commands, __start_options);
         at < EDIT(__stop_commands, __stop_options); at++)
        srand((unsigned)*at);
}

KEEP char *uses_mark(void)
{
    return EDIT(end, etext);
}

KEEP int *uses_thread(void)
{
    return &EDIT(thread_first, thread_second);
}

/* With MOVED it is an address in `filling`, on x86-64. */
KEEP int uses_number(int number)
{
    return number == EDIT(0x612345, 0x612346);
}

KEEP int *uses_movk(void)
{
    int *address = EDIT(walked, other);
#if defined(__aarch64__) && !defined(__PIC__)
    __asm__(
        "movz %0, :abs_g1:" EDIT("walked", "other") "; movk %0, :abs_g0_nc:" EDIT("walked", "other")
        : "=r"(address));
#endif
    return address;
}

int main(void)
{
    return 0;
}
