/* Finds the packets among whatever else a console carried. */
#ifndef HOST_FRAMING_H
#define HOST_FRAMING_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "tickprof/format.h"

struct packet {
    unsigned version;
    bool restart;
    uint16_t sequence;
    uint32_t crc;
    const uint8_t *payload; /* valid until the next packet is asked for */
    size_t size;
    size_t wire_size; /* as the target sent it, with its tag */
};

struct source {
    /* As read(2): what is there, 0 at the end, or -1 with errno. */
    ssize_t (*read)(void *user, void *bytes, size_t size);

    /* Gets the bytes between packets as soon as they are known to be none. It may be NULL. */
    void (*console)(void *user, const void *bytes, size_t size);
    void *user;
};

/* Start it zeroed, with `source` set. */
struct framer {
    struct source source;
    int error; /* an errno */
    bool at_end;
    uint64_t bytes;         /* read so far */
    uint64_t text_failures; /* tags that no good packet followed */
    uint64_t binary_failures;
    uint8_t first[4]; /* of the file */

    size_t next, end;
    uint8_t buffer[1 << 16];
    uint8_t decoded[TKP_PACKET_MAX + 3];
};

enum found {
    FOUND_NOTHING_MORE,
    FOUND_PACKET,
    FOUND_ARENA, /* its magic number, as in a dump of RAM */
};

enum found framer_next(struct framer *framer, struct packet *packet);

/* The next `size` bytes, at most half the buffer, or NULL. They stay the next until skipped. */
const uint8_t *framer_peek(struct framer *framer, size_t size);
void framer_skip(struct framer *framer, size_t size);

#endif
