/* The table that `make bench` prints. A part of it is a file that has REGISTER(parts, ...). */
#ifndef BENCH_TABLE_H
#define BENCH_TABLE_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "registry.h"
#include "support/firmware.h"

#define NO_FIGURE NAN

struct part {
    const char *name;
    void (*measure)(void);
};

enum goal {
    AT_MOST,
    AT_LEAST,
};

/* `peer_name` may be NULL. */
void row(const char *what, double ours, enum goal goal, double target, const char *peer_name,
         double peer);

/* The number that the command prints, or NO_FIGURE. */
double number_from(const char *command);

/* The least wall time of several runs, start-up and all. */
double seconds_of(const char *command);

#endif
