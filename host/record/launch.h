/* Runs a program with the library preloaded, and copies what that sends. */
#ifndef HOST_LAUNCH_H
#define HOST_LAUNCH_H

#include <stdint.h>
#include <stdio.h>

#include "profile/health.h"

struct outcome {
    int status;           /* as a shell gives it */
    uint64_t bytes;       /* of capture */
    struct health health; /* as far as the headers tell it */
};

/* If `capture` is standard output, the program's own goes to standard error. */
bool launch(const char *path, char **argv, uint32_t interval_ns, FILE *capture,
            struct outcome *outcome, GError **error);

#endif
