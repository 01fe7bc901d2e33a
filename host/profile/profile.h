/* The model that every writer takes. Its size follows the distinct stacks, not the samples: a
 * writer that needs each sample's time gets the spans as they are read. */
#ifndef HOST_PROFILE_H
#define HOST_PROFILE_H

#include "symbols/program.h"
#include "timeline.h"

/* Time that was spent at one instruction. */
struct hit {
    const struct site *site; /* NULL if there was none */
    uint64_t self_ns;
};

typedef struct profile {
    struct program *program;
    struct tree *tree;
    GArray *hits; /* by the site's index */
    struct health health;
    struct timeline *timeline;
} profile_t;

/* Fails if the capture is unreadable, is of another program, or has no samples. `visit` may be
 * NULL, and what it is given lasts as long as the profile. */
struct profile *profile_read(const char *capture, struct program *program, span_fn *visit,
                             void *user, GError **error);
void profile_free(struct profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(profile_t, profile_free)

#endif
