/* Why a profile has no samples. */
#include <inttypes.h>

#include "builder.h"
#include "selection.h"

bool profile_check_samples(const struct profile *profile, const char *name, GError **error)
{
    const struct health *const health = &profile->health;
    if (health->sampled_ns)
        return true;
    if (health->left_out_ns)
        return FAIL(error, "no sample of %s is in %s. The report without that shows what there is.",
                    name, selection_text());
    if (health->capture.is_ram_dump && !(health->traits & TKP_TRAIT_RECORDER))
        return FAIL(error,
                    "the arena in %s has no samples: the drain had taken them. To keep the newest, "
                    "build with RECORDER=yes, or call tkp_init_recorder().",
                    name);
    if (health->capture.damaged_packets)
        return FAIL(error,
                    "%s has no samples that can be read: %" PRIu64 " packets are damaged. %s", name,
                    health->capture.damaged_packets,
                    health->capture.looks_mangled ? CAPTURE_MANGLED
                                                  : "Check the link, and record for longer.");
    if (health->notes[TKP_NOTE_SIGPROF_TAKEN])
        return FAIL(error, "%s has no samples. %s", name, HEALTH_SIGPROF_TAKEN);
    if (health->is_linux && !health->lost_ns)
        return FAIL(error,
                    "%s has no samples. The program used too little CPU time%s: run it for longer, "
                    "or raise the rate.",
                    name,
                    health->notes[TKP_NOTE_CHILDREN] ? ", and its children ran unprofiled" : "");
    if (health->lost_ns)
        return FAIL(error, "%s has no samples: they were sent before it began. Start it earlier.",
                    name);
    if (health->unsampled)
        return FAIL(error,
                    "%s has no samples, although %" PRIu64 " fell due. Check that the timer's "
                    "interrupt is enabled and unmasked, and that its handler calls tkp_sample().",
                    name, health->unsampled);
    return FAIL(error,
                "%s has no samples. The program probably ended before the first was due: run it "
                "for longer, or raise the rate. Otherwise check that it calls tkp_start(), and "
                "that the timer's handler calls tkp_sample().",
                name);
}
