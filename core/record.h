/* Writes one record to a core's ring. Only that core may, and not while it is writing another. */
#ifndef TICKPROF_RECORD_H
#define TICKPROF_RECORD_H

#include "arena.h"

/* The bytes from `head` to the tail. The largest record needs more than its size, or the ring could
 * come to look empty. */
static inline uint32_t ring_room(const struct tkp_ring *ring, uint32_t head)
{
    /* Pairs with the drain's release: it has finished reading what is about to be overwritten. */
    const uint32_t tail = atomic_load_explicit(&ring->tail, memory_order_acquire);
    return tail - head + (tail <= head ? ring->size : 0);
}

static inline uint32_t ring_head(const struct tkp_ring *ring)
{
    return atomic_load_explicit(&ring->head, memory_order_relaxed);
}

/* A record with no frames yet, or NULL if it had to be dropped. */
static inline struct tkp_record *record_begin(struct tkp_arena *arena, struct tkp_core *core,
                                              uint32_t room, uint64_t slot, uint32_t late,
                                              uint64_t weight)
{
    if (weight > UINT32_MAX || room <= TKP_RECORD_MAX) {
        tkp_core_drop(core, weight);
        return NULL;
    }

    struct tkp_record *const record = tkp_ring_record(arena, &core->ring, ring_head(&core->ring));
    record->kind = TKP_RECORD_SAMPLE;
    record->flags = 0;
    record->gap = TKP_GAP_FAR;
    record->depth = 0;
    record->slot_low = (uint32_t)slot;
    record->slot_high = (uint32_t)(slot >> 32);
    record->late = late;
    record->weight = (uint32_t)weight;
    record->interval_ns = core->interval_ns;
    record->dropped = (uint32_t)atomic_load_explicit(&core->dropped, memory_order_relaxed);
    if (!record)
        __builtin_unreachable(); /* spares the caller its test */
    return record;
}

static inline void record_flags(struct tkp_record *record, uint32_t context, enum tkp_walk_end end)
{
    record->flags = (uint8_t)(context << TKP_CONTEXT_SHIFT | end);
}

static inline void record_commit(struct tkp_core *core, const struct tkp_record *record)
{
    /* Pairs with the drain's acquire: it sees the whole record or none of it. */
    atomic_store_explicit(&core->ring.head,
                          tkp_ring_next(&core->ring, ring_head(&core->ring), record->depth),
                          memory_order_release);
}

#endif
