/* Tells one boot of the target from the next, and matches each with the ELF file. */
#ifndef HOST_RUNS_H
#define HOST_RUNS_H

#include "symbols/program.h"

/* Start it zeroed, with `program` set. */
struct runs {
    struct program *program;
    bool attached; /* the present run is of the program */
    unsigned matched, foreign;
    GError *mismatch; /* of the first foreign run */
    struct header last;
};

/* Takes each header, and returns whether it begins a run. */
bool runs_see(struct runs *runs, const struct header *header);

/* Releases `runs`. It fails if there were runs, and all were of other programs. */
bool runs_finish(struct runs *runs, GError **error);

#endif
