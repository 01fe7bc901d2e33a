/* A 4 GiB address space, in blocks of 2 MiB with the 4 KiB granule. */
#include "mmu.h"

#include "layout.h"
#include "sysreg.h"
#include "wiring.h"

#define GIB_COUNT 4
#define TABLE_ENTRIES 512

#define DESCRIPTOR_BLOCK 1U
#define DESCRIPTOR_TABLE 3U
#define ATTR_INDX(n) ((n) << 2)
#define SH_INNER (3U << 8)
#define AF (1U << 10)
#define PXN_UXN ((uint64_t)3 << 53)

#define MAIR_DEVICE_AND_NORMAL 0xff00U /* 0: Device-nGnRnE; 1: Normal, write-back */
#define DEVICE (DESCRIPTOR_BLOCK | ATTR_INDX(0U) | AF | PXN_UXN)
#define NORMAL (DESCRIPTOR_BLOCK | ATTR_INDX(1U) | AF | SH_INNER)

#define TCR_T0SZ_4GIB 32U
#define TCR_WALKS_CACHED (1U << 8 | 1U << 10 | 3U << 12) /* IRGN0, ORGN0, SH0 */
#define TCR_EPD1 (1U << 23)
#define TCR_TG1_4KIB (2U << 30)

#define SCTLR_RES1 0x30d00800U /* in Armv8.0; later versions keep its behaviour with these */
#define SCTLR_M (1U << 0)
#define SCTLR_C (1U << 2)
#define SCTLR_I (1U << 12)

static _Alignas(4096) uint64_t blocks[GIB_COUNT * TABLE_ENTRIES];
static _Alignas(64) uint64_t tables[GIB_COUNT];

static void map(uint64_t start, uint64_t size, uint64_t attributes)
{
    for (uint64_t address = start; address < start + size; address += BLOCK_SIZE)
        blocks[address / BLOCK_SIZE] = address | attributes;
}

void mmu_init(void)
{
    map(DEVICES_START, DEVICES_SIZE, DEVICE);
    map(RAM_START, RAM_SIZE, NORMAL);
    blocks[(uintptr_t)__stack_guard / BLOCK_SIZE] = 0;
    for (uint64_t i = 0; i < GIB_COUNT; i++)
        tables[i] = (uintptr_t)&blocks[i * TABLE_ENTRIES] | DESCRIPTOR_TABLE;

    WRITE_SYSREG(mair_el1, MAIR_DEVICE_AND_NORMAL);
    WRITE_SYSREG(tcr_el1, TCR_T0SZ_4GIB | TCR_WALKS_CACHED | TCR_EPD1 | TCR_TG1_4KIB);
    WRITE_SYSREG(ttbr0_el1, tables);
    DSB();
    __asm__ volatile("tlbi vmalle1; ic iallu" : : : "memory");
    DSB();
    ISB();
    WRITE_SYSREG(sctlr_el1, SCTLR_RES1 | SCTLR_M | SCTLR_C | SCTLR_I);
    ISB();
}
