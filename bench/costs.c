/* Firmware that prints the instructions in calls of the runtime, with their arguments and the port,
 * on real stacks. The PMU's count is exact under QEMU's -icount. With CORES it links
 * pthread_create(), and so has four. RECORDER says that it is built as a flight recorder. */
#include <pthread.h>
#include <stdio.h>

#include "sysreg.h"
#include "tickprof/tickprof.h"

#define CALLS 200
#define MARKERS_A_RING 200 /* at least, in the recorder's arena */
#define INST_RETIRED 0x08
#define KEEP __attribute__((noinline))

#ifdef RECORDER
#define SLOWEST_SAMPLE sample_after_markers
#else
#define SLOWEST_SAMPLE sample
#endif

#ifdef CORES
__attribute__((used)) static __typeof__(pthread_create) *const wants_cores = pthread_create;
#endif

/* Less the count's own reading. */
#define INSTRUCTIONS_IN(code)                                                                      \
    __extension__({                                                                                \
        uint64_t before_, after_;                                                                  \
        __asm__ volatile("mrs %0, pmevcntr0_el0" : "=r"(before_) : : "memory");                    \
        code;                                                                                      \
        __asm__ volatile("mrs %0, pmevcntr0_el0" : "=r"(after_) : : "memory");                     \
        after_ - before_ - 1;                                                                      \
    })

static volatile int sink;
static struct tkp_task tasks[2];

static uint64_t lateness; /* in ticks */

KEEP static uint64_t sample(void)
{
    uintptr_t sp;
    __asm__ volatile("mov %0, sp" : "=r"(sp));
    const struct tkp_interrupted here = {(uintptr_t)sample, (uintptr_t)__builtin_return_address(0),
                                         (uintptr_t)__builtin_frame_address(0), sp, TKP_IN_TASK};
    while (READ_SYSREG(cntvct_el0) < READ_SYSREG(cntv_cval_el0) + lateness)
        for (volatile int i = 0; i < 1000; i++) { /* QEMU is slow to read those */
        }
    return INSTRUCTIONS_IN(tkp_sample(&here));
}

KEEP static uint64_t sample_here(void)
{
    sample(); /* lets a period pass, so that the call is within its limit */
    return INSTRUCTIONS_IN(tkp_sample_here());
}

/* A flight recorder has most to do when it must drop its smallest records. */
__attribute__((unused)) static uint64_t sample_after_markers(void)
{
    for (int i = 0; i < MARKERS_A_RING; i++)
        tkp_mark("marker");
    return sample();
}

/* The arguments are worked out between the two readings, since these are in no loop. */
KEEP static uint64_t push_and_pop(void)
{
    return INSTRUCTIONS_IN(tkp_label_push("label", "category"); tkp_label_pop());
}

KEEP static uint64_t mark(void)
{
    return INSTRUCTIONS_IN(tkp_mark("marker"));
}

KEEP static uint64_t switch_task(void)
{
    tkp_task_switch(&tasks[0]);
    return INSTRUCTIONS_IN(tkp_task_switch(&tasks[1]));
}

/* The labels are spread evenly over the frames. */
KEEP static uint64_t descend(uint64_t (*measure)(void), int frames, int labels)
{
    const int is_labelled = labels && frames % (frames / labels) == 0;
    if (is_labelled)
        tkp_label_push("label", "category");
    const uint64_t count =
        frames > 1 ? descend(measure, frames - 1, labels - is_labelled) : measure();
    if (is_labelled)
        tkp_label_pop();
    sink = frames;
    return count;
}

static void discard(const void *bytes, size_t size, void *user)
{
    (void)bytes, (void)size, (void)user;
}

/* Prints the mean and the most. main and `measure` have a frame each. */
static inline __attribute__((always_inline)) void print(const char *name, uint64_t (*measure)(void),
                                                        int depth, int labels)
{
    uint64_t sum = 0, most = 0;
    for (int i = 0; i < CALLS; i++) {
        const uint64_t count = descend(measure, depth - 2, labels);
        sum += count;
        most = count > most ? count : most;
        if (i % 8 == 0)
            tkp_flush(discard, NULL);
    }
    printf("cost %s %.1f %llu\n", name, (double)sum / CALLS, (unsigned long long)most);
}

int main(void)
{
    __asm__ volatile("msr daifset, #3");
    WRITE_SYSREG(pmevtyper0_el0, INST_RETIRED);
    WRITE_SYSREG(pmcntenset_el0, 1);
    WRITE_SYSREG(pmcr_el0, 1);
    print("label", push_and_pop, 3, 0);
#ifndef CORES
    print("sample", sample, 16, 0);
    print("sample_labelled", sample, 16, 3);
    lateness = READ_SYSREG(cntfrq_el0) / 400; /* over two periods, which is the longest way */
    print("sample_deepest", SLOWEST_SAMPLE, TKP_MAX_DEPTH + 10, 0);
#endif
    tkp_task_begin(&tasks[0], "one", NULL, NULL, NULL);
    tkp_task_begin(&tasks[1], "two", NULL, (char *)__builtin_frame_address(0) - 0x10000,
                   (char *)__builtin_frame_address(0) + 0x100);
    print("switch", switch_task, 3, 0);
    print("marker", mark, 3, 0);
#ifndef CORES
    print("sample_fullest", SLOWEST_SAMPLE, TKP_MAX_DEPTH, TKP_MAX_LABELS);
    print("call_fullest", sample_here, TKP_MAX_DEPTH, TKP_MAX_LABELS);
#endif
    tkp_task_switch(NULL);
    return 0;
}
