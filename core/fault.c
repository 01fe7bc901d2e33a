/* The last sample of a run that has crashed. */
#include "local.h"
#include "sample.h"

void tkp_fault(const struct tkp_interrupted *interrupted)
{
    const struct visit visit = tkp_visit_begin();
    if (visit_is_sampling(&visit)) {
        const struct tkp_interrupted fault = {interrupted->pc, interrupted->lr, interrupted->fp,
                                              interrupted->sp, (enum tkp_context)TKP_CONTEXT_FAULT};
        visit.core->deadline = tkp_port_now();
        tkp_sample_fully(visit.core, &fault, visit.core->deadline);
    }
    tkp_stop();
    tkp_visit_end(&visit);
}
