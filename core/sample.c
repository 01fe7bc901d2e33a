/* The sampling interrupt's work: set the next deadline, and put one record in this core's ring. */
#include "arena.h"
#include "record.h"
#include "tickprof/port.h"
#include "walk.h"

void tkp_core_aim(struct tkp_core *core, uint64_t now)
{
    core->slot = now / core->schedule.period;
    while ((core->deadline = tkp_deadline(core->schedule, core->slot)) <= now) /* at most once */
        core->slot++;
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

    struct tkp_record *const record = record_begin(arena, core, slot, (uint32_t)late, weight);
    if (!record)
        return;
    record->pc = (tkp_address)interrupted->pc;
    record->lr = (tkp_address)interrupted->lr;
    const uint32_t context = interrupted->context;
    record_flags(record, context,
                 context == TKP_IN_PROFILER ? TKP_WALK_COMPLETE
                                            : walk(arena->stacks, arena->stack_count, record,
                                                   interrupted->fp, interrupted->sp));
    record_commit(core, record, tkp_port_now() - now);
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
