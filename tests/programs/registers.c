/* Keeps every general register but x29, the flags, every vector register and the FP state live
 * through one long loop, in which each feeds the next. A change to any, at any time, changes the
 * digest. */
#include <stdint.h>
#include <stdio.h>

#include "tickprof/tickprof.h"

void churn(uint64_t *out);

__asm__(".text\n.type churn, %function\nchurn:\n"
        "stp x29, x30, [sp, #-176]!\n mov x29, sp\n str x0, [sp, #16]\n"
        ".irp n, 19,20,21,22,23,24,25,26,27,28\n str x\\n, [sp, #32 + 8 * (\\n - 19)]\n .endr\n"
        ".irp n, 8,9,10,11,12,13,14,15\n str d\\n, [sp, #112 + 8 * (\\n - 8)]\n .endr\n"
        "mov x1, #0xc00000\n msr fpcr, x1\n msr fpsr, xzr\n cmp x1, x1\n" /* round toward zero */
        ".macro each op\n .irp n, "
        "1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,30\n"
        "\\op \\n\n .endr\n .endm\n"
        ".macro seed n\n mov x\\n, #\\n\n movi v\\n\\().16b, #\\n\n .endm\n"
        ".macro mix n\n adcs x\\n, x\\n, x1\n ror x\\n, x\\n, #7\n csinc x1, x1, x\\n, vs\n eor "
        "x1, x1, x2, ror #3\n"
        "add v\\n\\().2d, v\\n\\().2d, v0.2d\n ext v0.16b, v\\n\\().16b, v0.16b, #3\n .endm\n"
        ".macro keep n\n str q\\n, [x0], #16\n stp x\\n, xzr, [x0], #16\n .endm\n"
        "each seed\n movi v0.16b, #7\n fmov v29.2d, #1.0\n fmov v31.2d, #3.0\n mov x0, #0x40000\n"
        "1: each mix\n fdiv v29.2d, v31.2d, v29.2d\n fadd v29.2d, v29.2d, v31.2d\n add v0.2d, "
        "v0.2d, v29.2d\n"
        "sub x0, x0, #1\n cbnz x0, 1b\n"
        "ldr x0, [sp, #16]\n each keep\n mrs x1, fpsr\n mrs x2, fpcr\n stp x1, x2, [x0]\n msr "
        "fpcr, xzr\n"
        ".irp n, 19,20,21,22,23,24,25,26,27,28\n ldr x\\n, [sp, #32 + 8 * (\\n - 19)]\n .endr\n"
        ".irp n, 8,9,10,11,12,13,14,15\n ldr d\\n, [sp, #112 + 8 * (\\n - 8)]\n .endr\n"
        "ldp x29, x30, [sp], #176\n ret\n.size churn, . - churn\n");

int main(void)
{
#ifdef UNPROFILED
    __asm__ volatile("msr daifset, #3");
    tkp_stop();
#endif
    static _Alignas(16) uint64_t state[29 * 4 + 2];
    churn(state);
    uint64_t digest = 0;
    for (size_t i = 0; i < sizeof state / sizeof *state; i++)
        digest = (digest ^ state[i]) * 0x100000001b3U;
    printf("digest %016llx\n", (unsigned long long)digest);
    return 0;
}
