#ifndef MMU_H
#define MMU_H

/* Maps RAM and devices to themselves, and turns the caches on. The C library needs that for its
 * unaligned and exclusive accesses. Page 0 and the stack's guard stay unmapped. */
void mmu_init(void);

#endif
