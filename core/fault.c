/* The last sample of a run that has crashed. */
#include "arena.h"
#include "tickprof/port.h"

void tkp_fault(const struct tkp_interrupted *interrupted)
{
    const uintptr_t mask = tkp_port_mask();
    struct tkp_arena *const arena = tkp_the_arena;
    const uint32_t number = tkp_port_core();
    if (arena && number < arena->head.core_count && arena->cores[number].deadline != UINT64_MAX) {
        arena->cores[number].deadline = tkp_port_now();
        tkp_sample(&(struct tkp_interrupted){interrupted->pc, interrupted->lr, interrupted->fp,
                                             interrupted->sp, (enum tkp_context)TKP_CONTEXT_FAULT});
    }
    tkp_stop();
    tkp_port_unmask(mask);
}
