/* The heap's pages, which musl's malloc takes with mmap and gives back with munmap. */
#ifndef PAGES_H
#define PAGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The address of `size` bytes, or 0. */
uintptr_t pages_take(size_t size);

/* The slow part, which needs no lock. */
void pages_clear(uintptr_t address, size_t size);

/* False, with nothing done, if the bytes are not whole pages of the heap. */
bool pages_give_back(uintptr_t address, size_t size);

#endif
