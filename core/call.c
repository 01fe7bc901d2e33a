/* A sample on demand. */
#include "events.h"
#include "walk.h"

/* Each call moves `calls_until` on by a period, and none may move it more than a burst ahead. */
static bool is_within_limit(struct tkp_core *core, uint64_t now)
{
    const uint64_t period = core->schedule.period;
    const uint64_t until = (core->calls_until > now ? core->calls_until : now) + period;
    if (until - now > TKP_CALL_BURST * period) {
        tkp_core_count(core, TKP_COUNT_CALLS_SKIPPED);
        return false;
    }
    core->calls_until = until;
    return true;
}

/* The caller is taken as if it had been interrupted at its call. */
void tkp_sample_caller(void)
{
    const uintptr_t returns_to = (uintptr_t)__builtin_return_address(0);
    const uintptr_t sp = (uintptr_t)TKP_CALLERS_SP;
    const struct visit visit = tkp_visit_begin();
    struct tkp_core *const core = visit.core;
    const uint64_t now = tkp_port_now();
    if (core && core_is_sampling(core) && is_within_limit(core, now) &&
        tkp_event_fits(core, record_need(core->task))) {
        const struct tkp_interrupted caller = {
            returns_to - (1U << TKP_CODE_SHIFT), returns_to,
            ((const uintptr_t *)__builtin_frame_address(0))[CALLER_FP], sp,
            task_is_off_its_stack(core->task, sp) ? TKP_IN_INTERRUPT : TKP_IN_TASK};
        struct tkp_record *const record =
            record_open(core, ring_head(&core->ring), TKP_HELD_CALL, now);
        tkp_capture(core, record, &caller);
        record_note_names(core, now);
        tkp_record_commit(core, record);
    }
    tkp_visit_end(visit);
}
