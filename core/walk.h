/* The frame-pointer walk. It is a header so that the sampler inlines it. */
#ifndef TICKPROF_WALK_H
#define TICKPROF_WALK_H

#include "arena.h"

/* The words of a frame record, on AArch64 and on x86-64. */
enum {
    CALLER_FP,
    RETURN_ADDRESS,
};

/* Both words at once, which one instruction loads. */
__extension__ typedef unsigned __int128 frame_record __attribute__((aligned(8), may_alias));

/* Bytes as words. If they are no whole number of words, the result is more than any stack has, so
 * that one comparison checks both range and alignment. */
static inline uint64_t words(uint64_t bytes)
{
    return bytes >> 3 | bytes << 61;
}

/* A stack as the walk takes it: up to the last aligned address where a whole frame record fits. */
static inline struct tkp_extent walkable(uintptr_t start, uintptr_t end)
{
    return (struct tkp_extent){start, (end & ~(uintptr_t)7) - 16 - start};
}

/* Fills in the record's frames, depth and gap.
 *
 * It cannot fault: it reads only between sp and the end of the known stack that holds sp, at
 * aligned and strictly rising addresses, and at most TKP_MAX_DEPTH times. */
static inline enum tkp_walk_end walk(const struct tkp_extent *stacks, uint32_t count,
                                     struct tkp_record *record, uintptr_t fp, uintptr_t sp)
{
    const struct tkp_extent *stack = stacks;
    while (__builtin_expect(sp - stack->start > stack->size, 0))
        if (++stack == stacks + count)
            return fp ? TKP_WALK_BROKEN : TKP_WALK_COMPLETE;

    /* A frame's height is its distance from the last place where a whole one fits. */
    const uintptr_t last = stack->start + stack->size;
    uint64_t height = words(last - fp);
    if (height > (last - sp) / 8)
        return fp ? TKP_WALK_BROKEN : TKP_WALK_COMPLETE;

    const uint64_t gap = (fp - sp) / 8;
    record->gap = (uint8_t)(gap < TKP_GAP_FAR ? gap : TKP_GAP_FAR);

    tkp_address *out = record->frames;
    uint64_t last_height;
    do {
        const frame_record frame = *(const frame_record *)fp;
        fp = (uintptr_t)frame;
        *out++ = (tkp_address)(frame >> 64);
        last_height = height;
        height = words(last - fp);
    } while ((height < last_height) & (out != record->frames + TKP_MAX_DEPTH));

    record->depth = (uint8_t)(out - record->frames);
    if (fp == 0)
        return TKP_WALK_COMPLETE;
    return height < last_height ? TKP_WALK_TRUNCATED : TKP_WALK_BROKEN;
}

#endif
