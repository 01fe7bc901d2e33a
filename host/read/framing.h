/* Finds the packets among whatever else a console carried. */
#ifndef HOST_FRAMING_H
#define HOST_FRAMING_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "tickprof/format.h"

struct packet {
    unsigned version;
    bool restart;
    uint16_t sequence;
    uint32_t crc;
    const uint8_t *payload; /* valid until the next packet is asked for */
    size_t size;
};

/* Start it zeroed, with `file` set. */
struct framer {
    FILE *file;
    uint64_t bytes;         /* read so far */
    uint64_t packet_bytes;  /* of those, in good packets and their tags */
    uint64_t text_failures; /* tags that no good packet followed */
    uint64_t binary_failures;
    uint8_t first[4]; /* of the file */

    size_t next, end;
    uint8_t buffer[1 << 16];
    uint8_t decoded[TKP_PACKET_MAX + 3];
};

/* False at the end of the file, or when ferror() says that it cannot be read. */
bool framer_next(struct framer *framer, struct packet *packet);

#endif
