#include "machine.h"

#include "walk.h"

enum tkp_walk_end tkp_machine_walk(struct thread *thread, struct tkp_extent stack,
                                   const ucontext_t *context, struct tkp_record *record)
{
    (void)thread;
    const mcontext_t *const registers = &context->uc_mcontext;
    record->pc = registers->pc;
    record->lr = registers->regs[30];
    return walk(&stack, 1, record, registers->regs[29], registers->sp);
}

/* XPACLRI is a hint, so cores without pointer authentication pass over it. XPACI would trap. */
static tkp_address strip(tkp_address address)
{
    register tkp_address x30 __asm__("x30") = address;
    __asm__("hint #7" : "+r"(x30));
    return x30;
}

void tkp_machine_strip(struct tkp_record *record)
{
    record->lr = strip(record->lr);
    for (uint32_t i = 0; i < record->depth; i++)
        record->frames[i] = strip(record->frames[i]);
}
