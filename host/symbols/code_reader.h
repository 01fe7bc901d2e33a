/* What the readers of each CPU's code share. */
#ifndef HOST_CODE_READER_H
#define HOST_CODE_READER_H

#include "code.h"

struct code_reader {
    const struct image *image;
    const struct symtab *functions;
    struct symtab *data;
    GArray *sections;
    GHashTable *pointers; /* what the loader writes, by its address */
    GHashTable *codes;    /* by symbol */
    bool is_fixed;        /* not position-independent, so a number can be an address */

    /* The function in hand. */
    const struct symbol *symbol;
    const uint8_t *bytes;
    GArray *offsets;
    GString *text; /* what is hashed */
    GArray *inner; /* the offsets in it that it refers to */
};

/* Begins an instruction. */
void code_add_instruction(struct code_reader *reader, uint64_t offset);

void code_add_number(struct code_reader *reader, uint64_t number);

/* Adds what lies at the address, of which the instruction reads `size` bytes, or 0 if it only
 * takes the address. */
void code_add_target(struct code_reader *reader, uint64_t address, unsigned size);

/* Adds a variable and a place in it. */
void code_add_variable(struct code_reader *reader, const struct symbol *variable, uint64_t address);

/* Whether a number in the code is most likely an address. */
bool code_is_address(const struct code_reader *reader, uint64_t number);

void code_read_a64(struct code_reader *reader);
void code_read_x86(struct code_reader *reader);

/* The address of the pointer through which a stub of the PLT jumps, or 0. */
uint64_t code_slot_a64(const struct image *image, uint64_t stub);
uint64_t code_slot_x86(const struct image *image, uint64_t stub);

#endif
