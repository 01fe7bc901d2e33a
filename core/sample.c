/* The sampling interrupt's work: set the next deadline, and put one record in this core's ring. */
#include "arena.h"
#include "tickprof/port.h"
#include "walk.h"

void tkp_core_aim(struct tkp_core *core, uint64_t now)
{
    core->slot = now / core->schedule.period;
    while ((core->deadline = tkp_deadline(core->schedule, core->slot)) <= now) /* at most once */
        core->slot++;
}

/* Whether the largest record fits at `head` and leaves the ring looking other than empty. */
static inline bool has_room(const struct tkp_ring *ring, uint32_t head)
{
    /* Pairs with the drain's release: it has finished reading what is about to be overwritten. */
    const uint32_t tail = atomic_load_explicit(&ring->tail, memory_order_acquire);
    return tail - head + (tail <= head ? ring->size : 0) > TKP_RECORD_MAX;
}

static inline void take_sample(struct tkp_arena *arena, struct tkp_core *core,
                               const struct tkp_interrupted *interrupted, uint64_t now)
{
    /* A late sample weighs the deadlines that fell due. Weighing it by the time since the last
     * sample would overrate masked code. */
    const uint64_t slot = core->slot++;
    uint64_t late = now - core->deadline;
    uint64_t weight = 1;
    core->deadline = tkp_deadline(core->schedule, core->slot);
    if (__builtin_expect(core->deadline <= now, 0)) {
        tkp_core_aim(core, now);
        weight = core->slot - slot;
        late = late < UINT32_MAX ? late : UINT32_MAX;
    }
    const uint32_t head = atomic_load_explicit(&core->ring.head, memory_order_relaxed);
    if (weight > UINT32_MAX || !has_room(&core->ring, head)) {
        tkp_core_drop(core, weight);
        return;
    }

    struct tkp_record *const record = tkp_ring_record(arena, &core->ring, head);
    record->kind = TKP_RECORD_SAMPLE;
    record->flags = 0;
    record->gap = TKP_GAP_FAR;
    record->depth = 0;
    record->slot_low = (uint32_t)slot;
    record->slot_high = (uint32_t)(slot >> 32);
    record->late = (uint32_t)late;
    record->weight = (uint32_t)weight;
    record->interval_ns = core->interval_ns;
    record->dropped = (uint32_t)atomic_load_explicit(&core->dropped, memory_order_relaxed);
    record->pc = (tkp_address)interrupted->pc;
    record->lr = (tkp_address)interrupted->lr;
    const uint32_t context = interrupted->context;
    const enum tkp_walk_end end = context == TKP_IN_PROFILER
                                      ? TKP_WALK_COMPLETE
                                      : walk(arena, record, interrupted->fp, interrupted->sp);
    record->flags = (uint8_t)(context << TKP_CONTEXT_SHIFT | end);
    const uint32_t next = tkp_ring_next(&core->ring, head, record->depth);
    record->cost = (uint32_t)(tkp_port_now() - now);

    /* Pairs with the drain's acquire: it sees the whole record or none of it. */
    atomic_store_explicit(&core->ring.head, next, memory_order_release);
}

void tkp_sample(const struct tkp_interrupted *interrupted)
{
    const uint64_t now = tkp_port_now();
    const uint32_t number = tkp_port_core();
    struct tkp_arena *const arena = tkp_the_arena;
    if (!arena || number >= arena->core_count) {
        tkp_port_timer_stop();
        return;
    }
    struct tkp_core *const core = tkp_core_at(arena, number);
    if (now >= core->deadline) {
        take_sample(arena, core, interrupted, now);
        tkp_port_timer_set(core->deadline);
    }
}
