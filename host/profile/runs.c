#include "runs.h"

/* A board with no entropy draws the same id at each boot, but its segments count from 1 again. */
static bool continues(const struct header *last, const struct header *header)
{
    struct header expected;
    memcpy(&expected, last, sizeof expected);
    expected.segment = header->segment;
    return header->segment > last->segment && memcmp(&expected, header, sizeof expected) == 0;
}

bool runs_see(struct runs *runs, const struct header *header)
{
    const bool begins = !continues(&runs->last, header);
    memcpy(&runs->last, header, sizeof *header);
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
