#ifndef MMU_H
#define MMU_H

/* Maps RAM and devices to themselves. The C library needs the MMU for its
 * unaligned and exclusive accesses. Page 0 and the stack's guard stay unmapped. */
void mmu_build_tables(void);

#endif
