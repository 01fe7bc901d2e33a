/* The one way to DWARF's bytes, where libdw does not read them for us. */
#ifndef HOST_BYTES_H
#define HOST_BYTES_H

#include <dwarf.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A read past the end gives 0 or "", and so does each after it. */
struct bytes {
    const uint8_t *at, *end;
};

static inline size_t left(const struct bytes *in)
{
    return (size_t)(in->end - in->at);
}

static inline struct bytes take(struct bytes *in, uint64_t size)
{
    const uint8_t *const start = in->at;
    in->at += MIN(size, left(in));
    return (struct bytes){start, in->at};
}

static inline uint64_t fixed(struct bytes *in, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size && left(in); i++)
        value |= (uint64_t)*in->at++ << 8 * i % 64;
    return value;
}

static inline uint64_t leb128(struct bytes *in, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const uint64_t byte = fixed(in, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return is_signed && byte & 0x40 ? value | ~UINT64_C(0x7f) << shift : value;
    }
    return value;
}

static inline const char *string(struct bytes *in)
{
    const size_t size = strnlen((const char *)in->at, left(in));
    const bool is_whole = size < left(in);
    const uint8_t *const text = take(in, size + 1).at;
    return is_whole ? (const char *)text : "";
}

/* What follows a unit's length. The form of that also says how wide the offsets in the unit are. */
static inline struct bytes take_unit(struct bytes *in, size_t *offset_size)
{
    const uint64_t length = fixed(in, 4);
    *offset_size = length == DWARF3_LENGTH_64_BIT ? 8 : 4;
    return take(in, *offset_size == 8 ? fixed(in, 8) : length);
}

#endif
