/* An ELF file: its identity and its code. Addresses are as linked. */
#ifndef HOST_IMAGE_H
#define HOST_IMAGE_H

#include <elfutils/libdw.h>
#include <gelf.h>

#include "error.h"

struct image {
    char *path;
    int fd;
    Elf *elf;
    Dwarf *dwarf; /* NULL without debug information */
    uint64_t entry;
    const uint8_t *build_id;
    size_t build_id_size;
    GArray *segments;
};

struct image *image_open(const char *path, GError **error);
void image_close(struct image *image);

/* The bytes that are loaded at `address`, or NULL if the file does not hold all `size`. */
const uint8_t *image_bytes(const struct image *image, uint64_t address, uint64_t size);

#endif
