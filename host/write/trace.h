/* What the two halves of the trace's writer share: trace.c has the stacks, and trace_events.c what
 * is drawn beside them. Each event is written with a comma before it. */
#ifndef HOST_TRACE_H
#define HOST_TRACE_H

#include <stdio.h>

#include "profile/profile.h"

/* No form of event is drawn by all viewers, so the trace has a process for each. */
#define PROFILE_PID "1"  /* samples, markers, spans and counters */
#define SLICES_PID "2"   /* the stacks again, for Perfetto */
#define CATEGORY_PID "3" /* categories, for Perfetto */
#define BARS_PID "4"     /* counters and categories, for DevTools */

static inline unsigned trace_tid(const struct track *track)
{
    return track->index + 1;
}

struct trace_events;

struct trace_events *trace_events_new(FILE *out);
void trace_events_free(struct trace_events *events);

/* `stack` is the list of a call's frames, as JSON, or "". */
void trace_events_add(struct trace_events *events, const struct event *event, const char *stack);

/* Takes each stretch, to draw its category or state. */
void trace_events_categorize(struct trace_events *events, const struct stretch *stretch);

void trace_events_finish(struct trace_events *events, uint64_t end_us);

/* `kind` is "process" or "thread". */
void trace_write_name(FILE *out, const char *kind, const char *pid, unsigned tid, const char *name);

#endif
