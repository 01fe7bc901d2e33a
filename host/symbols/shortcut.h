/* On the way to a unit, libdw opens each one before it, and in a large file that takes longer than
 * to read the units that ran. A shortcut is another handle on the same DWARF, to which all the
 * units before some point look like one. */
#ifndef HOST_SHORTCUT_H
#define HOST_SHORTCUT_H

#include "image.h"

/* `start` is the offset of a unit. Offsets mean the same as in `image->dwarf`, but an earlier one
 * must be looked up there. Gives NULL if there is no shortcut. */
Dwarf *shortcut_open(const struct image *image, uint64_t start);

#endif
