/* What the program was doing: labels, tasks, markers, spans and counters. tickprof.h includes this,
 * and docs/context.md shows it in use.
 *
 * Unless a function says otherwise, it may be called from any task, from any handler that
 * tkp_port_mask() masks, and on Linux from a signal handler. None allocates, blocks or fails: what
 * cannot be recorded is counted, and the report says so.
 *
 * A name is a string constant, or a result of tkp_name_register(). Only its address is recorded. */
#ifndef TICKPROF_CONTEXT_H
#define TICKPROF_CONTEXT_H

#include <stdint.h>

#include "tickprof/config.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Labels: frames of your own among the native ones ---------------------------------------- */

/* Time in this category, or in a task that has it, is idle and no part of the CPU load. */
#define TKP_IDLE "idle"

/* Adds a frame below the calling function. `category` is a string constant, or NULL to keep that of
 * the labels outside it. Past TKP_MAX_LABELS a push is only counted, and still takes a pop. */
#define tkp_label_push(name, category) TKP_HERE(tkp_label_push_at(name, category, TKP_CALLERS_SP))

/* Removes the innermost label. If there is none, it is only counted. */
void tkp_label_pop(void);

/* A label until the end of the block. */
#define TKP_LABEL(name, category) TKP_SCOPE(tkp_label_push(name, category), tkp_label_leave)

/* Sets the innermost label's number, such as a script's line. It starts as 0, which means none. */
void tkp_label_number(uint32_t number);

/* For code that throws by longjmp(): save the depth before, and unwind to it after. */
uint32_t tkp_label_depth(void);
void tkp_label_unwind(uint32_t depth);

/* Ends every label and all suppression, as for a worker whose job was cut short. */
void tkp_label_reset(void);

/* ---- Names that are made at run time --------------------------------------------------------- */

/* Puts the first TKP_MAX_NAME bytes of `text` in the table, and gives the name to use for it. If
 * the table is full, or on a board before tkp_init(), it gives `text`, which then has a name in the
 * profile only if it is a constant. Its time grows with the table. tkp_init() empties that. */
const char *tkp_name_register(const char *text);

/* Call it when no label holds the name. Earlier samples keep it: the slot is used again once those
 * have left the arena. */
void tkp_name_release(const char *name);

/* ---- Events, with exact times. They are recorded while the core is sampling. ----------------- */

void tkp_mark(const char *name);

/* An end closes the newest span with that name: the task's own, or else any. */
void tkp_span_begin(const char *name);
void tkp_span_end(const char *name);

void tkp_counter(const char *name, int64_t value);

/* Records the caller's stack and labels, as a call that takes no time in the profile. Each core
 * records a burst of TKP_CALL_BURST, and then one call in each sampling period. */
#define tkp_sample_here() TKP_HERE(tkp_sample_caller())
#define TKP_CALL_BURST 64

/* ---- Suppression ----------------------------------------------------------------------------- */

/* Between these no stack is read, and the time shows as (suppressed). They nest. */
void tkp_suppress_begin(void);
void tkp_suppress_end(void);

/* The same until the end of the block. */
#define TKP_SUPPRESS() TKP_SCOPE(tkp_suppress_begin(), tkp_suppress_leave)

/* ---- Tasks: for a scheduler. Labels and suppression belong to the task that is running. ------ */

/* The scheduler keeps one for each task, and never looks inside. */
struct tkp_task {
    uint64_t storage[8 + 5 * TKP_MAX_LABELS];
};

/* Before the task first runs; tkp_init() may come later. `name` is any string that lasts until
 * tkp_task_end(). `category` is as for a label. The stack need not be among those of tkp_init(); if
 * it is given as NULL, it must be. */
void tkp_task_begin(struct tkp_task *task, const char *name, const char *category,
                    const void *stack_start, const void *stack_end);

/* `task`, or none if it is NULL, now has this core. Call it with preemption off, and from a handler
 * only while that handler holds no label. Samples that find the task off its stack are suppressed,
 * so it may come before or after the change of stacks. */
void tkp_task_switch(struct tkp_task *task);

/* The task must not be running on another core. Its memory is free once this returns. */
void tkp_task_end(struct tkp_task *task);

/* ---- What the macros above are made of ------------------------------------------------------- */

void tkp_label_push_at(const char *name, const char *category, const void *callers_sp);
void tkp_sample_caller(void);

/* An address above the calling function's frame record, and not above its caller's. clang's
 * __builtin_dwarf_cfa() is wrong on AArch64, but it puts the record near the top of the frame. */
#ifdef __clang__
#define TKP_CALLERS_SP ((const char *)__builtin_frame_address(0) + 16)
#else
#define TKP_CALLERS_SP __builtin_dwarf_cfa()
#endif

/* Keeps the call from becoming a jump, after which its function would be off the stack. */
#define TKP_HERE(call)                                                                             \
    __extension__({                                                                                \
        call;                                                                                      \
        __asm__ volatile("");                                                                      \
    })

#define TKP_SCOPE(enter, leave) TKP_SCOPE_NUMBERED(enter, leave, __COUNTER__)
#define TKP_SCOPE_NUMBERED(enter, leave, number) TKP_SCOPE_NAMED(enter, leave, number)
#define TKP_SCOPE_NAMED(enter, leave, number)                                                      \
    const char tkp_scope_##number __attribute__((cleanup(leave), unused)) = (enter, '\0')

static inline __attribute__((always_inline, unused)) void tkp_label_leave(const char *scope)
{
    (void)scope;
    TKP_HERE(tkp_label_pop());
}

static inline __attribute__((always_inline, unused)) void tkp_suppress_leave(const char *scope)
{
    (void)scope;
    tkp_suppress_end();
}

#ifdef __cplusplus
}
#endif

#endif
