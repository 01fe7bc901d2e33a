/* The part of the report that labels, tasks and events give. */
#ifndef HOST_REPORT_CONTEXT_H
#define HOST_REPORT_CONTEXT_H

#include <jansson.h>
#include <stdio.h>

#include "profile/profile.h"

/* The end of a table that has more rows than it shows. */
void print_more_rows(FILE *out, guint rows, guint shown);

/* Only the tables that have something to say. */
void print_context(FILE *out, const struct profile *profile);

/* The same, whole, as more fields of the report. */
void add_context_json(json_t *report, const struct profile *profile);

#endif
