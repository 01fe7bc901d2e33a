/* Numbers things from 0, in the order in which they are first met, for the tables of a format. */
#ifndef HOST_NUMBERING_H
#define HOST_NUMBERING_H

#include <glib.h>

struct numbering {
    GPtrArray *items; /* by number */
    GHashTable *numbers;
    gboolean of_texts;
};

/* Things that are the same if their addresses are. */
struct numbering numbering_of_pointers(void);

/* Strings, of which it keeps copies. */
struct numbering numbering_of_texts(void);

void numbering_clear(struct numbering *numbering);

unsigned number_of(struct numbering *numbering, const void *item);

#endif
