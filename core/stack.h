/* Compresses a sample's stack against the track's last one and the model. */
#ifndef TICKPROF_STACK_H
#define TICKPROF_STACK_H

#include "bits.h"

TKP_COLD uint32_t tkp_locate_anywhere(const struct tkp_arena *arena, tkp_address address);

static inline uint32_t locate_near(const struct tkp_arena *arena, struct tkp_extent first_range,
                                   tkp_address address)
{
    const tkp_address offset = address - (tkp_address)first_range.start;
    return (TKP_RARELY(offset >= (tkp_address)first_range.size)
                ? tkp_locate_anywhere(arena, address)
                : (uint32_t)offset) >>
           TKP_CODE_SHIFT;
}

/* An address as it is sent: its offset in the ranges of code laid end to end, in instructions. */
static inline uint32_t tkp_locate(const struct tkp_arena *arena, tkp_address address)
{
    return locate_near(arena, arena->code[0], address);
}

/* Writes any 32 bits by what the model has seen under `parent`. */
void tkp_encode_word(struct tkp_arena *arena, uint32_t parent, uint32_t word);

/* It writes `before` first, which has at most 8 bits. */
void tkp_encode_stack(struct tkp_arena *arena, struct tkp_track *track,
                      const struct tkp_record *record, uint32_t pc_offset, struct tkp_code before);

#endif
