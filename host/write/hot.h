/* The hot set: the functions that the linker and the compiler are told of. */
#ifndef HOST_HOT_H
#define HOST_HOT_H

#include "profile/profile.h"

/* --min-share, --min-count, --skip and --skip-list. Without them, all that have a sample are hot.
 */
extern const GOptionEntry hot_options[];

/* Whether a function with so much time in its own code is in the set. `symbol` may be NULL. */
bool is_hot(const struct health *health, const struct function *function, const char *symbol,
            uint64_t self_ns);

/* Gives false, with the error for a set that is empty. */
bool hot_set_is_empty(GError **error);

#endif
