/* Finds the unit of DWARF that describes an address. */
#ifndef HOST_UNITS_H
#define HOST_UNITS_H

#include "image.h"

struct units;

struct units *units_new(const struct image *image);
void units_free(struct units *units);

/* The unit's own entry, which lasts as long as `units`, or NULL. */
Dwarf_Die *units_find(struct units *units, uint64_t address);

/* An entry of such a unit may reach no other unit. This gives the same entry where it can. */
Dwarf_Die units_in_whole(struct units *units, Dwarf_Die die);

/* Adds to `intervals` the code that an entry describes. */
void add_ranges(GArray *intervals, Dwarf_Die *die, void *value);

#endif
