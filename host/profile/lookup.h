/* Finds the function that a user names. */
#ifndef HOST_LOOKUP_H
#define HOST_LOOKUP_H

#include "ranking.h"

/* The ranks of all sampled functions with that name, hottest first. A C++ name may leave its
 * parameters out. If there is none, it fails and suggests some. */
GArray *lookup_functions(const struct profile *profile, const char *name, GError **error);

#endif
