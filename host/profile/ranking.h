/* The hottest functions and lines of a profile. */
#ifndef HOST_RANKING_H
#define HOST_RANKING_H

#include "profile.h"

struct rank {
    struct place place; /* for a function, where it is defined */
    uint64_t self_ns;
    uint64_t total_ns; /* with its callees; a recursive function counts once in each sample */
};

/* Each gives an array of struct rank, by falling self time. Lines have no total. */
GArray *rank_functions(const struct profile *profile);
GArray *rank_lines(const struct profile *profile);

#endif
