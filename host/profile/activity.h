/* What a profile's markers, spans, counters and calls add up to. */
#ifndef HOST_ACTIVITY_H
#define HOST_ACTIVITY_H

#include "profile.h"

/* All events of one kind and name; of calls, those with one caller. */
struct event_total {
    enum event_kind kind;
    const char *name;
    const char *caller; /* of the function that made a call, or NULL */
    uint64_t count;
    uint64_t total_ns, longest_ns; /* of spans */
    int64_t least, most, last;     /* of a counter */
};

struct activity *activity_new(void);
void activity_free(struct activity *activity);

void activity_add(struct activity *activity, const struct event *event);

/* The totals of one kind, the greatest first. The array is the caller's. */
GPtrArray *activity_totals(const struct activity *activity, enum event_kind kind);

#endif
