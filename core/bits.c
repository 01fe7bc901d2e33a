#include "bits.h"

void tkp_put_bits(struct tkp_stream *stream, uint64_t value, uint32_t size)
{
    const uint64_t bits = stream->bits << size | value;
    uint32_t count = stream->bit_count + size;
    uint32_t end = stream->size;
    while (count >= 8) {
        count -= 8;
        stream->bytes[end++] = (uint8_t)(bits >> count);
    }
    stream->bits = bits;
    stream->bit_count = count;
    stream->size = end;
}
