#include "local.h"
#include "record.h"
#include "sample.h"

__attribute__((noinline)) void tkp_core_aim(struct tkp_core *core, uint64_t now)
{
    const uint32_t back_off = core->schedule.back_off;
    const uint64_t present = now / core->schedule.period;
    if (present > core->slot)
        core->slot += (present - core->slot) >> back_off << back_off;
    while ((core->deadline = tkp_deadline(core->schedule, core->slot)) <= now) /* at most once */
        core->slot += 1U << back_off;
}

void tkp_sample_close(const struct tkp_interrupted *at, uint64_t now, struct tkp_core *core,
                      struct tkp_record *record)
{
    if (at) {
        tkp_capture(core, record, at);
        record_note_names(core, now);
    }
    /* One slow sample, as under a debugger, says nothing of the next. */
    const uint32_t cost = record->cost = (uint32_t)(tkp_port_now() - now);
    core->sure_cost = cost < core->cost ? cost : core->cost;
    core->cost = cost;
    tkp_record_commit(core, record);
    tkp_port_timer_set(core->deadline);
}

/* The interval doubles for each sixteenth of the ring short of seven that is spare, and shortens
 * again as the ring empties. It also doubles until the sampler keeps to its share of the CPU, so no
 * rate can starve the firmware. It is set before the next sample's stack is known, so it favours
 * none, whereas a full ring drops deep stacks sooner than shallow ones. */
static uint32_t back_off_for(const struct tkp_core *core, uint32_t room)
{
    const uint32_t sixteenths_free = room / (core->ring.size / 16);
    uint32_t back_off = sixteenths_free < TKP_BACK_OFF_MAX ? TKP_BACK_OFF_MAX - sixteenths_free : 0;
    while (back_off < TKP_BACK_OFF_MAX && takes_too_long(core, back_off))
        back_off++;
    return back_off;
}

void tkp_sample_with_care(const struct tkp_interrupted *at, uint64_t now, struct tkp_core *core)
{
    const uint32_t room = tkp_ring_spare(core, record_need(core->task));
    const uint32_t back_off = core->schedule.back_off;
    core->schedule.back_off = back_off_for(core, room);

    /* A late sample weighs the deadlines that fell due. Weighing it by the time since the last
     * sample would overrate masked code. */
    const uint64_t slot = core->slot;
    const uint64_t late = now - core->deadline;
    core->slot += 1U << back_off;
    tkp_core_aim(core, now);
    const uint64_t weight = core->slot - slot;
    if (!room || weight > UINT32_MAX) {
        tkp_core_drop(core, weight);
        core->easy_bytes = 0;
        tkp_port_timer_set(core->deadline);
        return;
    }
    struct tkp_record *const record =
        record_open_sample(core, ring_head(&core->ring), slot,
                           late < UINT32_MAX ? (uint32_t)late : UINT32_MAX, (uint32_t)weight);
    record->flags = (uint8_t)(back_off << TKP_BACK_OFF_SHIFT);
    tkp_sample_close(at, now, core, record);
}
