/* Puts records in their runs and tracks, and accounts for the time between the samples. */
#ifndef HOST_TIMELINE_H
#define HOST_TIMELINE_H

#include "health.h"
#include "tree.h"

struct track {
    unsigned index; /* counted from 0, over all runs */
    char *name;     /* a thread's can change until the capture ends */
    uint64_t sampled_ns;
};

/* A stretch of one track's time. Each begins no earlier than the track's last one ended; sampling
 * was off in between. Times are the target's own, except that a run which would overlap the one
 * before is moved to follow it. */
struct span {
    const struct track *track;
    uint64_t start_ns, end_ns;
    const struct node *stack;
};

typedef void span_fn(const struct span *span, void *user);

struct timeline_setup {
    struct health *health;
    const struct node *dropped, *lost; /* the stacks that gaps get */
    span_fn *visit;                    /* may be NULL */
    void *user;
};

struct timeline;

struct timeline *timeline_new(struct timeline_setup setup);
void timeline_free(struct timeline *timeline);

/* Those that have samples. The array is the caller's. */
GPtrArray *timeline_tracks(const struct timeline *timeline);

void timeline_end_run(struct timeline *timeline);

/* Takes each record of a run. `stack` is for samples only. */
void timeline_add(struct timeline *timeline, const struct record *record, const struct node *stack);

#endif
