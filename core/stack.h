/* Compresses a sample's stack against the track's last one and the model. */
#ifndef TICKPROF_STACK_H
#define TICKPROF_STACK_H

#include "arena.h"

TKP_COLD uint32_t tkp_locate_anywhere(const struct tkp_arena *arena, tkp_address address);

/* An address as it is sent: its offset in the ranges of code laid end to end, in instructions. */
static inline uint32_t tkp_locate(const struct tkp_arena *arena, tkp_address address)
{
    const tkp_address offset = address - (tkp_address)arena->code[0].start;
    return (offset < arena->code[0].size ? (uint32_t)offset
                                         : tkp_locate_anywhere(arena, address)) >>
           TKP_CODE_SHIFT;
}

enum tkp_item {
    TKP_ITEM_FRAME,
    TKP_ITEM_PC,
    TKP_ITEM_WORD, /* any 32 bits, as of a label */
};

/* Writes one value by what the model has seen under `parent`. */
void tkp_encode_item(struct tkp_arena *arena, uint32_t parent, uint32_t value, enum tkp_item item);

void tkp_encode_stack(struct tkp_arena *arena, struct tkp_track *track,
                      const struct tkp_record *record, uint32_t pc_offset);

#endif
