#ifndef HOST_HEAP_H
#define HOST_HEAP_H

/* Says that megabytes are about to be filled at once. A fault for each 4 KiB of them would be a
 * quarter of a short run's time, so the next part of the heap is put in huge pages, where Linux has
 * them. Only the first call counts. */
void heap_prefer_huge_pages(void);

#endif
