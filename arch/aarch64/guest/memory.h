/* Another project's build includes this before every source of the runtime.
 *
 * With some flags, a compiler copies and clears a struct by calling memcpy() or memset(). The
 * firmware may have neither, or ones that use FP registers, which a handler has not saved. So
 * within the runtime those names mean the functions of memory.c. */
#ifndef TICKPROF_GUEST_MEMORY_H
#define TICKPROF_GUEST_MEMORY_H

#include <stddef.h>

void *tkp_memcpy(void *to, const void *from, size_t size);
void *tkp_memset(void *to, int byte, size_t size);

__asm__(".set memcpy, tkp_memcpy\n.set memset, tkp_memset");

#endif
