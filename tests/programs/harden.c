/* Wraps the main of examples/own_firmware: turns on pointer authentication, and the MMU with all of
 * RAM guarded for BTI. With BREAK it then branches to an instruction that is no landing pad. */
#include <stdint.h>

#include "sysreg.h"

#define BLOCK_AF 0x401U
#define GP ((uint64_t)1 << 50)
#define SCTLR_ENIA_M (1U << 31 | 1U)

int __real_main(void);

__attribute__((target("branch-protection=bti"))) int __wrap_main(void)
{
    static _Alignas(64) uint64_t table[4] = {BLOCK_AF, 0x40000000 | GP | BLOCK_AF | 4};
    WRITE_SYSREG(mair_el1, 0xff00);
    WRITE_SYSREG(tcr_el1, 0x80800020);
    WRITE_SYSREG(ttbr0_el1, table);
    WRITE_SYSREG(s3_0_c2_c1_0, 0x0123456789abcdef); /* APIAKeyLo_EL1 */
    ISB();
    WRITE_SYSREG(sctlr_el1, READ_SYSREG(sctlr_el1) | SCTLR_ENIA_M);
    ISB();
#ifdef BREAK
    __asm__ volatile("adr x0, 1f; br x0; 1: nop" : : : "x0");
#endif
    return __real_main();
}
