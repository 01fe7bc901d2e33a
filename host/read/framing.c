#include "framing.h"

#include <glib.h>
#include <string.h>
#include <zlib.h>

#define TEXT_TAG_SIZE (sizeof TKP_TEXT_TAG - 1)
#define BINARY_TAG_SIZE (sizeof TKP_BINARY_TAG - 1)
#define BASE64_SIZE(bytes) (((size_t)(bytes) + 2) / 3 * 4)
#define LONGEST_FRAME (TEXT_TAG_SIZE + BASE64_SIZE(TKP_PACKET_MAX) + 1)

static uint32_t little_endian(const uint8_t *bytes, unsigned size)
{
    uint32_t value = 0;
    while (size--)
        value = value << 8 | bytes[size];
    return value;
}

/* The size of the packet that `bytes` starts with, or 0 if it starts with none. */
static size_t parse(const uint8_t *bytes, size_t available, struct packet *packet)
{
    if (available < TKP_PACKET_HEAD + TKP_PACKET_CRC)
        return 0;
    const uint32_t size = little_endian(bytes, 2);
    if (size < TKP_PACKET_HEAD + TKP_PACKET_CRC || size > TKP_PACKET_MAX || size > available)
        return 0;
    const uint32_t crc = little_endian(bytes + size - TKP_PACKET_CRC, TKP_PACKET_CRC);
    if (crc != crc32(0, bytes, size - TKP_PACKET_CRC))
        return 0;
    *packet = (struct packet){
        .version = bytes[2] & (TKP_PACKET_RESTART - 1U),
        .restart = bytes[2] & TKP_PACKET_RESTART,
        .sequence = (uint16_t)little_endian(bytes + 3, 2),
        .crc = crc,
        .payload = bytes + TKP_PACKET_HEAD,
        .size = size - TKP_PACKET_HEAD - TKP_PACKET_CRC,
    };
    return size;
}

/* The packet gives its own size, so whatever a logger put after it on the line does no harm. */
static size_t parse_text(struct framer *framer, const uint8_t *text, size_t available,
                         struct packet *packet)
{
    const size_t most = MIN(available, BASE64_SIZE(TKP_PACKET_MAX));
    const uint8_t *const newline = memchr(text, '\n', most);
    gint state = 0;
    guint save = 0;
    const size_t decoded =
        g_base64_decode_step((const gchar *)text, newline ? (size_t)(newline - text) : most,
                             framer->decoded, &state, &save);
    return BASE64_SIZE(parse(framer->decoded, decoded, packet));
}

/* The size of the tag and packet at `framer->next`, or 0. */
static size_t parse_frame(struct framer *framer, struct packet *packet)
{
    const uint8_t *const at = framer->buffer + framer->next;
    const size_t left = framer->end - framer->next;
    if (left >= TEXT_TAG_SIZE && memcmp(at, TKP_TEXT_TAG, TEXT_TAG_SIZE) == 0) {
        const size_t size = parse_text(framer, at + TEXT_TAG_SIZE, left - TEXT_TAG_SIZE, packet);
        framer->text_failures += size == 0;
        framer->packet_bytes += size != 0; /* the newline */
        return size ? TEXT_TAG_SIZE + size : 0;
    }
    if (left >= BINARY_TAG_SIZE && memcmp(at, TKP_BINARY_TAG, BINARY_TAG_SIZE) == 0) {
        const size_t size = parse(at + BINARY_TAG_SIZE, left - BINARY_TAG_SIZE, packet);
        framer->binary_failures += size == 0;
        return size ? BINARY_TAG_SIZE + size : 0;
    }
    return 0;
}

static void refill(struct framer *framer)
{
    const size_t left = framer->end - framer->next;
    memmove(framer->buffer, framer->buffer + framer->next, left);
    const size_t got = fread(framer->buffer + left, 1, sizeof framer->buffer - left, framer->file);
    if (framer->bytes == 0)
        memcpy(framer->first, framer->buffer, MIN(got, sizeof framer->first));
    framer->bytes += got;
    framer->next = 0;
    framer->end = left + got;
}

bool framer_next(struct framer *framer, struct packet *packet)
{
    for (;; framer->next++) {
        if (framer->end - framer->next < LONGEST_FRAME && !feof(framer->file) &&
            !ferror(framer->file))
            refill(framer);
        if (framer->next == framer->end)
            return false;
        const size_t size = parse_frame(framer, packet);
        if (size) {
            framer->next += size;
            framer->packet_bytes += size;
            return true;
        }
    }
}
