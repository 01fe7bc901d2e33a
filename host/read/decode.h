/* Turns a segment into records: the inverse of core/encode.c and core/stack.c. */
#ifndef HOST_DECODE_H
#define HOST_DECODE_H

#include "record.h"

struct decoder;

struct decoder *decoder_new(record_fn *visit, void *user);
void decoder_free(struct decoder *decoder);

/* Visits each whole record, so the start of a segment serves as well as all of it. False if it
 * stopped at something that no encoder writes. */
bool decode_segment(struct decoder *decoder, unsigned version, const uint8_t *bytes, size_t size);

#endif
