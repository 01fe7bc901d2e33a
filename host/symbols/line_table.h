/* A unit's table of files and lines, as section 6.2 of DWARF 5 gives it, for versions 2 to 5.
 *
 * libdw reads these too, but only whole, even for the name of one file, and it sorts every row. For
 * the demo that takes 20 MB, and longer than all the rest of its report. */
#ifndef HOST_LINE_TABLE_H
#define HOST_LINE_TABLE_H

#include <elfutils/libdw.h>

#include "sections.h"

struct line {
    uint64_t address; /* where it begins */
    unsigned file, number, discriminator;
};

struct line_table;

/* What is missing or malformed is left out, so the table may be empty. */
struct line_table *line_table_new(struct sections *sections, Dwarf_Die *unit);
void line_table_free(struct line_table *table);

/* NULL if there is none. The name may be relative to where the unit was compiled. */
const char *line_table_file(const struct line_table *table, uint64_t index);

/* False if there is none. */
bool line_table_find(struct line_table *table, uint64_t address, struct line *line);

#endif
