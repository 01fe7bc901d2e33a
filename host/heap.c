#include "heap.h"

#include <glib.h>
#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)
#define HUGE_PART (16 * HUGE_PAGE)

void heap_prefer_huge_pages(void)
{
    static char *gap; /* up to the first huge page; never touched, and so of no cost */
    if (gap)
        return;
    mallopt(M_TOP_PAD, HUGE_PART);
    mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE);
    char *const start = g_malloc(HUGE_PAGE); /* which grows the heap by the pad too */
    const size_t size = HUGE_PAGE + -(uintptr_t)start % HUGE_PAGE;
    madvise(start + size, HUGE_PART - HUGE_PAGE, MADV_HUGEPAGE);
    gap = g_realloc(start, size);
}
