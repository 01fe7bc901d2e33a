/* The symbol table's view of the code. */
#ifndef HOST_SYMTAB_H
#define HOST_SYMTAB_H

#include "image.h"

struct symbol {
    const char *name;
    uint64_t start, end;
    bool is_entry; /* calls arrive at `start`; a label in the middle of something is no entry */
    bool is_plt;
};

struct symtab;

struct symtab *symtab_new(const struct image *image);
void symtab_free(struct symtab *symtab);

bool symtab_is_empty(const struct symtab *symtab);
const struct symbol *symtab_at(const struct symtab *symtab, uint64_t address);
const struct symbol *symtab_named(const struct symtab *symtab, const char *name);

#endif
