/* Reads the samples that an arena holds, from a dump of RAM. */
#ifndef HOST_RAM_DUMP_H
#define HOST_RAM_DUMP_H

#include "error.h"
#include "framing.h"
#include "record.h"

enum arena_result {
    ARENA_IS_NONE, /* only the magic number, which has been skipped */
    ARENA_WAS_READ,
    ARENA_IS_UNREADABLE, /* the error is set */
};

/* The framer is at an arena's magic number. `*damaged` becomes the number of rings that hold
 * something unsound. */
enum arena_result arena_read(struct framer *framer, record_fn *visit, void *user, uint64_t *damaged,
                             const char *name, GError **error);

#endif
