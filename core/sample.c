/* The sampling interrupt's work: set the next deadline, and put one record in this core's ring. */
#include "arena.h"
#include "record.h"
#include "tickprof/port.h"
#include "walk.h"

void tkp_core_aim(struct tkp_core *core, uint64_t now)
{
    const uint32_t back_off = core->schedule.back_off;
    const uint64_t present = now / core->schedule.period;
    if (present > core->slot)
        core->slot += (present - core->slot) >> back_off << back_off;
    while ((core->deadline = tkp_deadline(core->schedule, core->slot)) <= now) /* at most once */
        core->slot += 1U << back_off;
}

/* The interval doubles for each sixteenth of the ring that is filled past nine, and shortens
 * again as the ring empties. It is set before the next sample's stack is known, so it favours none,
 * whereas a full ring drops deep stacks sooner than shallow ones. */
TKP_COLD static uint32_t back_off_for(const struct tkp_ring *ring, uint32_t room)
{
    const uint32_t sixteenths_free = room / (ring->size / 16);
    return tkp_the_recorder || sixteenths_free >= TKP_BACK_OFF_MAX
               ? 0
               : TKP_BACK_OFF_MAX - sixteenths_free;
}

static inline void take_sample(struct tkp_arena *arena, struct tkp_core *core,
                               const struct tkp_interrupted *interrupted, uint64_t now)
{
    const uint32_t back_off = core->schedule.back_off;
    const uint32_t room = ring_room(&core->ring, ring_head(&core->ring));
    core->schedule.back_off = room < core->ring.size / 2 ? back_off_for(&core->ring, room) : 0;

    /* A late sample weighs the deadlines that fell due. Weighing it by the time since the last
     * sample would overrate masked code. */
    const uint64_t slot = core->slot;
    uint64_t late = now - core->deadline;
    core->slot += 1U << back_off;
    core->deadline = tkp_deadline(core->schedule, core->slot);
    if (__builtin_expect(core->deadline <= now, 0)) {
        tkp_core_aim(core, now);
        late = late < UINT32_MAX ? late : UINT32_MAX;
    }

    struct tkp_record *const record =
        record_begin(arena, core, room, slot, (uint32_t)late, core->slot - slot);
    if (!record)
        return;
    record->pc = (tkp_address)interrupted->pc;
    record->lr = (tkp_address)interrupted->lr;
    const uint32_t context = interrupted->context;
    record_flags(record, back_off << (TKP_BACK_OFF_SHIFT - TKP_CONTEXT_SHIFT) | context,
                 context == TKP_IN_PROFILER ? TKP_WALK_COMPLETE
                                            : walk(arena->stacks, arena->stack_count, record,
                                                   interrupted->fp, interrupted->sp));
    record->cost = (uint32_t)(tkp_port_now() - now);
    if (tkp_the_recorder)
        tkp_the_recorder->commit(arena, core, record);
    else
        record_commit(core, record);
}

void tkp_sample(const struct tkp_interrupted *interrupted)
{
    const uint64_t now = tkp_port_now();
    const uint32_t number = tkp_port_core();
    struct tkp_arena *const arena = tkp_the_arena;
    if (!arena || number >= arena->head.core_count) {
        tkp_port_timer_stop();
        return;
    }
    struct tkp_core *const core = tkp_core_at(arena, number);
    if (now >= core->deadline) {
        take_sample(arena, core, interrupted, now);
        tkp_port_timer_set(core->deadline);
    }
}
