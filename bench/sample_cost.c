/* Firmware that prints the instructions in one call of tkp_sample(), port included, on a real stack
 * of 16 frames. The PMU's count is exact under QEMU's -icount. */
#include <stdio.h>

#include "sysreg.h"
#include "tickprof/tickprof.h"

#define DEPTH 16
#define CALLS 100
#define INST_RETIRED 0x08
#define CNT_CTL_ISTATUS 4U

static volatile int sink;

static int sample_is_due(void)
{
    return (READ_SYSREG(cntv_ctl_el0) & CNT_CTL_ISTATUS) != 0;
}

__attribute__((noinline)) static uint64_t measure(void)
{
    uintptr_t sp;
    __asm__ volatile("mov %0, sp" : "=r"(sp));
    const struct tkp_interrupted here = {(uintptr_t)measure, (uintptr_t)__builtin_return_address(0),
                                         (uintptr_t)__builtin_frame_address(0), sp, TKP_IN_TASK};
    while (!sample_is_due()) {
    }
    const uint64_t before = READ_SYSREG(pmevcntr0_el0);
    tkp_sample(&here);
    return READ_SYSREG(pmevcntr0_el0) - before - 1; /* the count's own reading */
}

__attribute__((noinline)) static uint64_t descend(int frames)
{
    const uint64_t count = frames > 1 ? descend(frames - 1) : measure();
    sink = frames;
    return count;
}

int main(void)
{
    __asm__ volatile("msr daifset, #3");
    WRITE_SYSREG(pmevtyper0_el0, INST_RETIRED);
    WRITE_SYSREG(pmcntenset_el0, 1);
    WRITE_SYSREG(pmcr_el0, 1);
    uint64_t most = 0;
    for (int i = 0; i < CALLS; i++) {
        const uint64_t count = descend(DEPTH - 2); /* main and measure have a frame each */
        most = count > most ? count : most;
    }
    printf("instructions %llu\n", (unsigned long long)most);
    return 0;
}
