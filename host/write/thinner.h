/* Keeps a timeline within what viewers load, in one pass and in bounded memory.
 *
 * Below the limits, it passes on all that it heard. Past them, the densest tracks and series of
 * events are cut into windows of time, which double until all fits. Of each window there remains:
 *
 * - one stack, drawn by lot in proportion to its time, for as long as all of them together;
 * - the first marker or call, and the longest span, of each name;
 * - the least, the greatest and the last value of each counter. */
#ifndef HOST_THINNER_H
#define HOST_THINNER_H

#include "profile/profile.h"

/* In units of about one box of a flame chart, or one event. */
struct timeline_limits {
    uint64_t stretches, events;
};

/* DevTools, speedscope and Perfetto each load this in well under a minute. */
#define VIEWER_LIMITS ((struct timeline_limits){1500000, 100000})

typedef struct thinner thinner_t;

struct thinner *thinner_new(struct timeline_limits limits);
void thinner_free(struct thinner *thinner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(thinner_t, thinner_free)

struct listener thinner_listener(struct thinner *thinner);

/* Tells `listener` what was kept, one track or series after another, the earliest first. If that is
 * not all, a marker at the start says so, and this gives a note that lasts as long as the thinner.
 */
const char *thinner_play(struct thinner *thinner, const struct listener *listener);

#endif
