/* The parts of a row about a function, for people and as JSON. */
#ifndef HOST_ROWS_H
#define HOST_ROWS_H

#include <jansson.h>
#include <stdio.h>

#include "profile/health.h"

/* Of all the time that was sampled. */
double row_percent(const struct health *health, uint64_t ns);

/* A column of 8: the share of all sampled time. Only self time is hot, and gets a colour. */
void row_share(FILE *out, const struct health *health, uint64_t ns, bool is_self);

/* Its name, padded to `columns`, and where it is defined. The line is not ended. */
void row_function(FILE *out, const struct function *function, int columns);

/* An object with its "name", "file" and "line", and "total" in periods. */
json_t *row_json(const struct health *health, const struct function *function, uint64_t total_ns);

/* A time as a number of periods. */
json_t *row_periods(const struct health *health, uint64_t ns);

#endif
