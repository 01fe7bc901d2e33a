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
static inline __attribute__((always_inline)) uint32_t ring_room(const struct tkp_ring *ring)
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

/* The ring's room beyond `need`, or 0 if a record of that size does not fit. A flight recorder
 * makes the room, and then counts as empty. */
uint32_t tkp_ring_spare(struct tkp_core *core, uint32_t need);

/* A record's first four bytes, as one little-endian word. */
#define RECORD_START(kind, flags, gap)                                                             \
    ((uint32_t)(kind) | (uint32_t)(flags) << 8 | (uint32_t)(gap) << 16)

/* A record at the head, with no labels or frames yet. */
static inline struct tkp_record *record_open(const struct tkp_core *core, uint32_t head,
                                             uint32_t start, uint64_t when)
{
    struct tkp_record *const record = tkp_core_record(core, head);
    *(uint32_t __attribute__((may_alias)) *)record = start;
    record->when_low = (uint32_t)when;
    record->when_high = (uint32_t)(when >> 32);
    return record;
}

static inline struct tkp_record *record_open_sample(const struct tkp_core *core, uint32_t head,
                                                    uint64_t slot, uint32_t late, uint32_t weight)
{
    const uint32_t interval_ns = core->interval_ns;
    const uint32_t cost = core->cost;
    const uint32_t dropped = (uint32_t)atomic_load_explicit(&core->dropped, memory_order_relaxed);
    struct tkp_record *const record =
        record_open(core, head, RECORD_START(TKP_HELD_SAMPLE, 0, TKP_GAP_FAR), slot);
    record->late = late;
    record->weight = weight;
    record->interval_ns = interval_ns;
    record->dropped = dropped;
    record->cost = cost;
    return record;
}

static inline void record_flags(struct tkp_record *record, uint32_t context, enum tkp_walk_end end)
{
    record->flags |= (uint8_t)(context << TKP_CONTEXT_SHIFT | end);
}

/* Adds the task, and room for its labels, which the walk fills. If the stack must not be walked, it
 * leaves that out, sets the flags and gives false. */
static inline bool record_task(struct tkp_record *record, const struct task *task,
                               const struct tkp_interrupted *at)
{
    if (task->name) {
        record->kind += 1U << TKP_HELD_BITS;
        *tkp_record_labels(record) = (struct tkp_label){
            tkp_address_of(task->name), tkp_address_of(task->category), 0, TKP_PLACE_TASK, 0};
    }
    if (task->suppressed || (at->context == TKP_IN_TASK && task_is_off_its_stack(task, at->sp))) {
        record_flags(record,
                     (uint32_t)at->context == TKP_CONTEXT_FAULT ? TKP_CONTEXT_FAULT
                                                                : TKP_CONTEXT_SUPPRESSED,
                     TKP_WALK_BROKEN);
        return false;
    }
    record->kind += (uint8_t)(task_label_bytes(task) / LABEL_BYTES << TKP_HELD_BITS);
    return true;
}

/* For a record that may hold registered names; see names.c. */
static inline void record_note_names(struct tkp_core *core, uint64_t now)
{
    atomic_store_explicit(&core->named_at, now, memory_order_relaxed);
}

static inline void ring_advance(struct tkp_ring *ring, uint32_t position)
{
    /* Pairs with the drain's acquire: it sees the whole record or none of it. */
    atomic_store_explicit(&ring->head, position, memory_order_release);
}

/* For a record that is smaller than the core's easy bytes. */
static inline void record_commit_easily(struct tkp_core *core, uint32_t head, uint32_t size)
{
    core->easy_bytes -= size;
    ring_advance(&core->ring, tkp_ring_next(&core->ring, head, size));
}

/* Whether the sampler would take over an eighth of the CPU, with this back-off. */
static inline bool takes_too_long(const struct tkp_core *core, uint32_t back_off)
{
    return (uint64_t)core->sure_cost * 8 >> back_off > core->schedule.period;
}

void tkp_count_easy_bytes(struct tkp_core *core);

/* For any record. It counts the easy bytes anew. */
void tkp_record_commit(struct tkp_core *core, const struct tkp_record *record);

#endif
