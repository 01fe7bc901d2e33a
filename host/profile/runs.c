#include "runs.h"

static bool continues(const struct header *last, const struct header *header)
{
    return header->boot == last->boot && header->anchor == last->anchor &&
           identity_equal(&header->identity, &last->identity);
}

bool runs_see(struct runs *runs, const struct header *header)
{
    const bool begins = runs->matched + runs->foreign == 0 || !continues(&runs->last, header);
    runs->last = *header;
    if (!begins && runs->attached && header->is_linux) /* its libraries may have changed */
        runs->attached = program_attach(runs->program, header, NULL);
    if (begins) {
        runs->attached =
            program_attach(runs->program, header, runs->mismatch ? NULL : &runs->mismatch);
        runs->matched += runs->attached;
        runs->foreign += !runs->attached;
    }
    return begins;
}

bool runs_finish(struct runs *runs, GError **error)
{
    if (runs->matched || !runs->mismatch) {
        g_clear_error(&runs->mismatch);
        return true;
    }
    g_propagate_error(error, g_steal_pointer(&runs->mismatch));
    return false;
}
