/* A sample in any circumstances: late, with labels, on another stack, or with the ring filling. */
#include "local.h"
#include "record.h"
#include "sample.h"
#include "walk.h"

#define EASY_BYTES 4096 /* so that the sampler is timed again every few dozen samples */
#define SHARE_OF_THE_CPU 8 /* the sampler takes at most one part in so many */

__attribute__((noinline)) void tkp_core_aim(struct tkp_core *core, uint64_t now)
{
    const uint32_t back_off = core->schedule.back_off;
    const uint64_t present = now / core->schedule.period;
    if (present > core->slot)
        core->slot += (present - core->slot) >> back_off << back_off;
    while ((core->deadline = tkp_deadline(core->schedule, core->slot)) <= now) /* at most once */
        core->slot += 1U << back_off;
}

/* The interval doubles for each sixteenth of the ring that is filled past nine, and shortens again
 * as the ring empties. It also doubles until the sampler keeps to its share of the CPU, so no rate
 * can starve the firmware. It is set before the next sample's stack is known, so it favours none,
 * whereas a full ring drops deep stacks sooner than shallow ones. */
static uint32_t back_off_for(const struct tkp_core *core, uint32_t room)
{
    const uint32_t sixteenths_free = tkp_the_recorder ? 16 : room / (core->ring.size / 16);
    uint32_t back_off = sixteenths_free < TKP_BACK_OFF_MAX ? TKP_BACK_OFF_MAX - sixteenths_free : 0;
    while (back_off < TKP_BACK_OFF_MAX &&
           (uint64_t)core->sure_cost * SHARE_OF_THE_CPU >> back_off > core->schedule.period)
        back_off++;
    return back_off;
}

/* Where a plain sample can still begin, leave the ring half empty, and not reach its end. */
static uint32_t easy_limit(const struct tkp_core *core)
{
    const struct tkp_ring *const ring = &core->ring;
    const uint32_t head = ring_head(ring);
    const uint32_t room = ring_room(ring);
    const uint32_t to_end = ring->size - head;
    uint32_t spare = room - ring->size / 2;
    spare = spare < to_end ? spare : to_end;
    spare = spare < EASY_BYTES ? spare : EASY_BYTES;
    return core->schedule.back_off || tkp_the_recorder || room < ring->size / 2 ||
                   spare < TKP_PLAIN_RECORD_MAX
               ? 0
               : head + spare - (uint32_t)TKP_PLAIN_RECORD_MAX;
}

static struct tkp_extent find_stack(struct tkp_core *core, uintptr_t sp)
{
    if (stack_holds(&core->task->stack, sp))
        return core->task->stack;
    const struct tkp_arena *const arena = tkp_the_arena;
    for (uint32_t i = 0; i < arena->stack_count; i++)
        if (stack_holds(&arena->stacks[i], sp))
            return core->stack = arena->stacks[i];
    return (struct tkp_extent){0, 0};
}

void tkp_capture_caller(const struct visit *visit, struct tkp_record *record,
                        const struct tkp_interrupted *caller)
{
    record->pc = (tkp_address)caller->pc;
    record->lr = (tkp_address)caller->lr;
    if (caller->context == TKP_IN_PROFILER) {
        record_flags(record, TKP_IN_PROFILER, TKP_WALK_COMPLETE);
    } else if (record_labels(record, visit->task, caller)) {
        const struct tkp_extent stack = find_stack(visit->core, caller->sp);
        record_flags(record, caller->context, walk_among_labels(stack, record, caller));
    }
}

void tkp_sample_fully(struct tkp_core *core, const struct tkp_interrupted *interrupted,
                      uint64_t now)
{
    const struct visit visit = {tkp_the_arena, core, core->task, 0};
    const uint32_t need = record_need(visit.task);
    const uint32_t room = record_room(visit.arena, core, need);
    const uint32_t back_off = core->schedule.back_off;
    core->schedule.back_off = back_off_for(core, room);

    /* A late sample weighs the deadlines that fell due. Weighing it by the time since the last
     * sample would overrate masked code. */
    const uint64_t slot = core->slot;
    const uint64_t late = now - core->deadline;
    core->slot += 1U << back_off;
    tkp_core_aim(core, now);

    struct tkp_record *const record =
        record_try_sample(visit.arena, core, room > need, slot,
                          late < UINT32_MAX ? (uint32_t)late : UINT32_MAX, core->slot - slot);
    if (record) {
        tkp_capture_caller(&visit, record, interrupted);
        record->flags |= (uint8_t)(back_off << TKP_BACK_OFF_SHIFT);
        if (tkp_record_label_count(record))
            atomic_store_explicit(&core->named_at, now, memory_order_relaxed);

        /* One slow sample, as under a debugger, says nothing of the next. */
        const uint32_t cost = record->cost = (uint32_t)(tkp_port_now() - now);
        core->sure_cost = cost < core->cost ? cost : core->cost;
        core->cost = cost;
        record_finish(core, record, tkp_record_size(record));
    }
    core->easy_until = easy_limit(core);
    tkp_port_timer_set(core->deadline);
}
