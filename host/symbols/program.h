/* All that the ELF file says about the addresses in a capture. Each address is worked out once. */
#ifndef HOST_PROGRAM_H
#define HOST_PROGRAM_H

#include "error.h"
#include "frame_rule.h"
#include "names.h"
#include "read/record.h"

/* One instruction. */
struct site {
    uint64_t address; /* as linked */
    unsigned index;   /* counted from 0, for tables */
    struct frame_rule rule;
    bool in_entry; /* of the function at which the program starts */
    unsigned place_count;
    struct place places[]; /* innermost first; all but the last are in inlined functions */
};

/* Frames that tickprof adds. */
enum marker {
    MARKER_UNKNOWN,
    MARKER_TRUNCATED,
    MARKER_INTERRUPT,
    MARKER_PROFILER,
    MARKER_DROPPED,
    MARKER_LOST,
    MARKER_COUNT,
};

typedef struct program program_t;

/* Without `inlines`, each site has one place: in the function that holds its code. */
struct program *program_open(const char *path, bool inlines, GError **error);
void program_close(struct program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(program_t, program_close)

const char *program_path(const struct program *program);
struct names *program_names(const struct program *program);

/* Checks that a run is of this program, and finds where it was loaded. Addresses given to the two
 * functions below are then as that run had them. */
bool program_attach(struct program *program, const struct header *header, GError **error);

/* The instruction at `address`. For ADDRESS_UNKNOWN, these give the site of MARKER_UNKNOWN. */
const struct site *program_site(struct program *program, uint64_t address);

/* The instruction before a return address, which made the call if anything did. */
const struct site *program_call_site(struct program *program, uint64_t return_address);

const struct site *program_marker(const struct program *program, enum marker marker);

#endif
