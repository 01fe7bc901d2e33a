/* What a store holds, as lines of text: its recordings, its stacks and its calls. */
#ifndef HOST_LISTING_H
#define HOST_LISTING_H

#include <stdio.h>

#include "read.h"

void store_list(FILE *out, const struct profile *profile, const struct store_summary *summary);

#endif
