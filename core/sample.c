/* The sampling interrupt's work: set the next deadline, and put one record in this core's ring.
 *
 * Most samples are punctual, have no labels and find plenty of room, and take a short way. The long
 * way, in sample_fully.c, says how far the ring may fill before it must be taken again. */
#include "sample.h"

#include "record.h"
#include "walk.h"

void tkp_sample(const struct tkp_interrupted *interrupted)
{
    const uint64_t now = tkp_port_now();
    struct tkp_core *const core = tkp_this_core();
    if (__builtin_expect(!core, 0)) {
        tkp_port_timer_stop();
        return;
    }
    if (__builtin_expect(now < core->deadline, 0))
        return;

    struct tkp_arena *const arena = tkp_the_arena;
    const struct tkp_schedule schedule = {core->schedule.period, core->schedule.seed,
                                          core->schedule.spread, 0};
    const uint64_t slot = core->slot;
    const uint64_t next = tkp_deadline(schedule, slot + 1);
    const uint32_t head = ring_head(&core->ring);
    const struct tkp_interrupted at = *interrupted;
    const uintptr_t last = core->stack.start + core->stack.size;
    if (__builtin_expect(head >= core->easy_until || next <= now || at.context != TKP_IN_TASK ||
                             !task_is_plain(core->task) || !stack_holds(&core->stack, at.sp) ||
                             height_of(at.fp, last) > (last - at.sp) / 8,
                         0)) {
        tkp_sample_fully(core, interrupted, now);
        return;
    }

    const uint32_t late = (uint32_t)(now - core->deadline);
    const uint32_t cost = core->cost;
    core->slot = slot + 1;
    core->deadline = next;
    struct tkp_record *const record = record_open_sample(arena, core, slot, late, 1);
    record->cost = cost;
    record->pc = (tkp_address)at.pc;
    record->lr = (tkp_address)at.lr;
    record->gap = frame_gap(at.fp, at.sp);
    struct walk walk = {at.fp, at.sp, record->words, record->words + TKP_MAX_DEPTH};
    walk_on(&walk, last);
    record_flags(record, TKP_IN_TASK, walk_end(&walk, record));
    ring_advance(&core->ring,
                 head + (uint32_t)(sizeof *record + record->depth * sizeof(tkp_address)));
    tkp_port_timer_set(next);
}
