/* Writes one record to a core's ring. Only that core may, and not while it is writing another. */
#ifndef TICKPROF_RECORD_H
#define TICKPROF_RECORD_H

#include "arena.h"

static inline uint32_t ring_head(const struct tkp_ring *ring)
{
    return atomic_load_explicit(&ring->head, memory_order_relaxed);
}

/* The bytes from the head to the tail. A record needs more than its size, or the ring could come to
 * look empty. */
static inline uint32_t ring_room(const struct tkp_ring *ring)
{
    /* Pairs with the drain's release: it has finished reading what is about to be overwritten. */
    const uint32_t tail = atomic_load_explicit(&ring->tail, memory_order_acquire);
    const uint32_t head = ring_head(ring);
    return tail - head + (tail <= head ? ring->size : 0);
}

/* The most that a sample of this task takes. */
static inline uint32_t record_need(const struct task *task)
{
    return TKP_PLAIN_RECORD_MAX + LABEL_BYTES + task_label_bytes(task);
}

/* The ring's room, after a flight recorder has made more than `need`. */
static inline uint32_t record_room(struct tkp_arena *arena, struct tkp_core *core, uint32_t need)
{
    if (__builtin_expect(tkp_the_recorder != NULL, 0))
        tkp_the_recorder->make_room(arena, core, need);
    return ring_room(&core->ring);
}

/* A record with no labels or frames yet. There must be room for it. */
static inline struct tkp_record *record_open(struct tkp_arena *arena, const struct tkp_core *core,
                                             enum tkp_held kind, uint64_t when)
{
    struct tkp_record *const record = tkp_ring_record(arena, &core->ring, ring_head(&core->ring));
    record->kind = (uint8_t)kind;
    record->flags = 0;
    record->gap = TKP_GAP_FAR;
    record->depth = 0;
    record->when_low = (uint32_t)when;
    record->when_high = (uint32_t)(when >> 32);
    if (!record)
        __builtin_unreachable(); /* spares the caller its test */
    return record;
}

static inline struct tkp_record *record_open_sample(struct tkp_arena *arena,
                                                    const struct tkp_core *core, uint64_t slot,
                                                    uint32_t late, uint32_t weight)
{
    const uint32_t interval_ns = core->interval_ns;
    const uint32_t dropped = (uint32_t)atomic_load_explicit(&core->dropped, memory_order_relaxed);
    struct tkp_record *const record = record_open(arena, core, TKP_HELD_SAMPLE, slot);
    record->late = late;
    record->weight = weight;
    record->interval_ns = interval_ns;
    record->dropped = dropped;
    return record;
}

/* The same, or NULL if it had to be dropped. */
static inline struct tkp_record *record_try_sample(struct tkp_arena *arena, struct tkp_core *core,
                                                   bool fits, uint64_t slot, uint32_t late,
                                                   uint64_t weight)
{
    if (fits && weight <= UINT32_MAX)
        return record_open_sample(arena, core, slot, late, (uint32_t)weight);
    tkp_core_drop(core, weight);
    return NULL;
}

static inline void record_flags(struct tkp_record *record, uint32_t context, enum tkp_walk_end end)
{
    record->flags = (uint8_t)(context << TKP_CONTEXT_SHIFT | end);
}

/* Adds the task and its labels, which come before the frames. If the stack must not be walked, it
 * leaves the labels out, sets the flags and gives false. */
static inline bool record_labels(struct tkp_record *record, const struct task *task, const struct tkp_interrupted *at)
{
    const bool suppressed = task->suppressed || (at->context == TKP_IN_TASK && task_is_off_its_stack(task, at->sp));
    struct tkp_label *out = tkp_record_labels(record);
    if (task->name)
        *out++ = (struct tkp_label){tkp_address_of(task->name), tkp_address_of(task->category), 0,
                                    TKP_PLACE_TASK, 0};
    const char *const end = (const char *)task->labels + (suppressed ? 0 : task_label_bytes(task));
    for (const struct tkp_label *label = task->labels; (const char *)label != end; label++)
        *out++ = (struct tkp_label){label->name, label->category, label->site, label->place,
                                    label->number};
    record->kind |= (uint8_t)((out - tkp_record_labels(record)) << TKP_HELD_BITS);
    if (suppressed)
        record_flags(record, (uint32_t)at->context == TKP_CONTEXT_FAULT ? TKP_CONTEXT_FAULT : TKP_CONTEXT_SUPPRESSED, TKP_WALK_BROKEN);
    return !suppressed;
}

static inline void ring_advance(struct tkp_ring *ring, uint32_t position)
{
    /* Pairs with the drain's acquire: it sees the whole record or none of it. */
    atomic_store_explicit(&ring->head, position, memory_order_release);
}

static inline void record_commit(struct tkp_core *core, uint32_t size)
{
    ring_advance(&core->ring, tkp_ring_next(&core->ring, ring_head(&core->ring), size));
}

static inline void record_finish(struct tkp_core *core,
                                 const struct tkp_record *record, uint32_t size)
{
    if (__builtin_expect(tkp_the_recorder != NULL, 0))
        tkp_the_recorder->commit(core, record, size);
    else
        record_commit(core, size);
}

#endif
