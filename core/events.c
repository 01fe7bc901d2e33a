/* Markers, spans, counters and samples on demand. They share the core's ring with its samples, and
 * take only the half of it that samples can spare. */
#include "local.h"
#include "record.h"
#include "walk.h"

/* A record with its kind and time, or NULL if it had to be dropped. */
static inline struct tkp_record *begin(const struct visit *visit, enum tkp_held kind, uint32_t need,
                                       uint64_t now)
{
    struct tkp_core *const core = visit->core;
    const uint32_t room = record_room(visit->arena, core, need);
    if (room <= need || (room < core->ring.size / 2 && !tkp_the_recorder)) {
        tkp_core_count(core, TKP_COUNT_EVENTS_DROPPED);
        core->event_gap |= kind == TKP_HELD_EVENT ? TKP_EVENT_AFTER_GAP : 0;
        return NULL;
    }
    core->easy_until = 0;
    atomic_store_explicit(&core->named_at, now, memory_order_relaxed);
    return record_open(visit->arena, core, kind, now);
}

static void add_event(const char *name, int64_t value, enum tkp_event kind)
{
    const struct visit visit = tkp_visit_begin();
    if (visit_is_sampling(&visit)) {
        struct tkp_record *const record =
            begin(&visit, TKP_HELD_EVENT, sizeof *record, tkp_port_now());
        if (record) {
            record->flags = (uint8_t)(kind | visit.core->event_gap);
            visit.core->event_gap = 0;
            record->value_low = (uint32_t)value;
            record->value_high = (uint32_t)((uint64_t)value >> 32);
            record->name = tkp_address_of(name);
            record->task = task_is_off_its_stack(visit.task, (uintptr_t)__builtin_frame_address(0))
                               ? 0
                               : tkp_address_of(visit.task->name);
            record_finish(visit.core, record, sizeof *record);
        }
    }
    tkp_visit_end(&visit);
}

void tkp_mark(const char *name)
{
    add_event(name, 0, TKP_EVENT_MARKER);
}

void tkp_span_begin(const char *name)
{
    add_event(name, 0, TKP_EVENT_SPAN_BEGIN);
}

void tkp_span_end(const char *name)
{
    add_event(name, 0, TKP_EVENT_SPAN_END);
}

void tkp_counter(const char *name, int64_t value)
{
    add_event(name, value, TKP_EVENT_COUNTER);
}

/* Each call moves `calls_until` on by a period, and none may move it more than a burst ahead. */
TKP_COLD static void add_call(const struct visit *visit, const struct tkp_interrupted *caller)
{
    struct tkp_core *const core = visit->core;
    const uint64_t now = tkp_port_now();
    const uint64_t until = (core->calls_until > now ? core->calls_until : now) + core->schedule.period;
    if (until - now > (uint64_t)TKP_CALL_BURST * core->schedule.period) {
        tkp_core_count(core, TKP_COUNT_CALLS_SKIPPED);
        return;
    }
    core->calls_until = until;
    struct tkp_record *const record = begin(visit, TKP_HELD_CALL, record_need(visit->task), now);
    if (record) {
        tkp_capture_caller(visit, record, caller);
        record_finish(core, record, tkp_record_size(record));
    }
}

/* The caller is taken as if it had been interrupted at its call. */
TKP_COLD void tkp_sample_caller(void)
{
    const struct visit visit = tkp_visit_begin();
    if (visit_is_sampling(&visit)) {
        const uintptr_t *const frame = __builtin_frame_address(0);
        const uintptr_t returns_to = (uintptr_t)__builtin_return_address(0);
        const uintptr_t sp = (uintptr_t)TKP_CALLERS_SP;
        add_call(&visit, &(struct tkp_interrupted){
                             returns_to - (1U << TKP_CODE_SHIFT), returns_to, frame[CALLER_FP], sp,
                             task_is_off_its_stack(visit.task, sp) ? TKP_IN_INTERRUPT : TKP_IN_TASK});
    }
    tkp_visit_end(&visit);
}
