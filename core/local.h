/* How labels, names and events reach the state of the core or the thread that calls them. local.c
 * does it for a board, and arch/linux/local.c for a process. */
#ifndef TICKPROF_LOCAL_H
#define TICKPROF_LOCAL_H

#include "arena.h"
#include "tickprof/port.h"

#pragma GCC visibility push(hidden)

/* The running task, where that is known without asking which core this is; else NULL. */
extern TKP_PER_THREAD struct task *tkp_known_task;

/* The running task. On a board it is NULL before tkp_init(), and on a core that is not profiled. */
struct task *tkp_find_task(void);

/* NULL stands for the core's own. */
void tkp_set_task(struct task *task);

TKP_COLD void tkp_count(enum tkp_count kind);

/* The table of names, and the cores whose records may hold them. */
struct tkp_names {
    struct tkp_name *slots;
    uint32_t count;
    uint32_t core_count;
    struct tkp_core *cores;
};

struct tkp_names tkp_names(void);

/* It changes whenever the table is emptied, and is not 0 once there is one. */
extern uint32_t tkp_names_epoch;

/* Marks the slot as in use, if it was released before `horizon` and nobody else takes it. */
bool tkp_name_claim(struct tkp_name *slot, uint64_t horizon);

/* A stay on a core, during which nothing else writes its ring. */
struct visit {
    struct tkp_arena *arena;
    struct tkp_core *core; /* NULL if there is none */
    struct task *task;
    uintptr_t token;
};

/* Fills in the record of a call, from the frame record of tkp_sample_caller(). */
void tkp_capture_caller(const struct visit *visit, struct tkp_record *record,
                        const struct tkp_interrupted *caller);

#if TKP_HOSTED

/* It has a core only while the thread is being sampled. Every visit must be ended. */
struct visit tkp_visit_begin(void);
void tkp_visit_end(const struct visit *visit);

static inline bool visit_is_sampling(const struct visit *visit)
{
    return visit->core;
}

#else

static inline struct visit tkp_visit_begin(void)
{
    const uintptr_t mask = tkp_port_mask();
    struct tkp_core *const core = tkp_this_core();
    return (struct visit){tkp_the_arena, core, core ? core->task : NULL, mask};
}

static inline void tkp_visit_end(const struct visit *visit)
{
    tkp_port_unmask(visit->token);
}

static inline bool visit_is_sampling(const struct visit *visit)
{
    return visit->core && visit->core->deadline != UINT64_MAX;
}

#endif

#pragma GCC visibility pop

#endif
