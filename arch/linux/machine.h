/* What differs between the CPUs. Each has a folder with a machine.c. */
#ifndef TICKPROF_LINUX_MACHINE_H
#define TICKPROF_LINUX_MACHINE_H

#include "process.h"

#pragma GCC visibility push(hidden)

#ifdef __x86_64__
#define CONTEXT_SP(context) ((uintptr_t)(context)->uc_mcontext.gregs[REG_RSP])
#else
#define CONTEXT_SP(context) ((uintptr_t)(context)->uc_mcontext.sp)
#endif

/* Fills in the record's pc, lr, gap and frames. It reads nothing outside `stack`. */
enum tkp_walk_end tkp_machine_walk(struct thread *thread, struct tkp_extent stack,
                                   const ucontext_t *context, struct tkp_record *record);

/* Takes any pointer authentication codes off the record's addresses. For the drain. */
void tkp_machine_strip(struct tkp_record *record);

#pragma GCC visibility pop

#endif
