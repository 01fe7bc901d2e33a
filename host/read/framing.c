#include "framing.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <zlib.h>

#define TEXT_TAG_SIZE (sizeof TKP_TEXT_TAG - 1)
#define BINARY_TAG_SIZE (sizeof TKP_BINARY_TAG - 1)
#define BASE64_SIZE(bytes) (((size_t)(bytes) + 2) / 3 * 4)
#define ARENA_TAG "tkparena"
#define NEED_MORE SIZE_MAX
#define UNCHAINED_HEAD 5U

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
    if (available < UNCHAINED_HEAD + TKP_PACKET_CRC)
        return 0;
    const uint32_t size = little_endian(bytes, 2);
    if (size < UNCHAINED_HEAD + TKP_PACKET_CRC || size > TKP_PACKET_MAX || size > available)
        return 0;
    const uint32_t crc = little_endian(bytes + size - TKP_PACKET_CRC, TKP_PACKET_CRC);
    if (crc != crc32(0, bytes, size - TKP_PACKET_CRC))
        return 0;
    const unsigned version = bytes[2] & (TKP_PACKET_RESTART - 1U);
    const unsigned head =
        version > 1 && size >= TKP_PACKET_HEAD + TKP_PACKET_CRC ? TKP_PACKET_HEAD : UNCHAINED_HEAD;
    *packet = (struct packet){
        .version = version,
        .restart = bytes[2] & TKP_PACKET_RESTART,
        .sequence = (uint16_t)little_endian(bytes + 3, 2),
        .is_chained = head > UNCHAINED_HEAD,
        .previous = (uint16_t)little_endian(bytes + UNCHAINED_HEAD, head - UNCHAINED_HEAD),
        .crc = crc,
        .payload = bytes + head,
        .size = size - head - TKP_PACKET_CRC,
        .wire_size = size,
    };
    return size;
}

/* Each of these three gives the size of what lies at `at`, 0 if that is something else, or
 * NEED_MORE if `left` bytes are too few to tell. */
static size_t match_tag(const uint8_t *at, size_t left, const char *tag)
{
    const size_t size = strlen(tag);
    return memcmp(at, tag, MIN(left, size)) != 0 ? 0 : left < size ? NEED_MORE : size;
}

/* The decoder passes over all that is not base64. */
static size_t parse_text(struct framer *framer, const uint8_t *at, size_t size,
                         struct packet *packet)
{
    gint state = 0;
    guint save = 0;
    const size_t decoded =
        g_base64_decode_step((const gchar *)at, size, framer->decoded, &state, &save);
    return BASE64_SIZE(parse(framer->decoded, decoded, packet));
}

/* The packet gives its own size, so whatever a logger put after it on the line does no harm. If a
 * terminal wrapped the line, the packet goes on up to the next tag. */
static size_t match_text(struct framer *framer, const uint8_t *at, size_t left,
                         struct packet *packet)
{
    const uint8_t *const next_tag = memchr(at, *TKP_TEXT_TAG, MIN(left, TEXT_PACKET_MAX));
    const size_t most = next_tag ? (size_t)(next_tag - at) : MIN(left, TEXT_PACKET_MAX);
    const uint8_t *const newline = memchr(at, '\n', most);
    size_t size = newline ? parse_text(framer, at, (size_t)(newline - at), packet) : 0;
    if (size)
        return size + (at + size == newline);

    const bool is_cut = !next_tag && left < TEXT_PACKET_MAX;
    if (is_cut && !framer->at_end)
        return NEED_MORE;
    size = parse_text(framer, at, most, packet);
    const bool failed = !size && (newline || !is_cut);
    framer->failures += failed;
    framer->text_failed |= failed;
    return size;
}

static size_t match_binary(struct framer *framer, const uint8_t *at, size_t left,
                           struct packet *packet)
{
    if (left < 2 || (little_endian(at, 2) > left && little_endian(at, 2) <= TKP_PACKET_MAX))
        return NEED_MORE;
    const size_t size = parse(at, left, packet);
    framer->failures += !size;
    framer->binary_failed |= !size;
    return size;
}

static size_t match(struct framer *framer, struct packet *packet, enum found *found)
{
    const uint8_t *const at = framer->buffer + framer->next;
    const size_t left = framer->end - framer->next;
    const bool is_text = *at == (uint8_t)*TKP_TEXT_TAG;
    *found = *at == (uint8_t)*ARENA_TAG ? FOUND_ARENA : FOUND_PACKET;
    const size_t tag = match_tag(at, left,
                                 *found == FOUND_ARENA ? ARENA_TAG
                                 : is_text             ? TKP_TEXT_TAG
                                                       : TKP_BINARY_TAG);
    if (tag == 0 || tag == NEED_MORE || *found == FOUND_ARENA)
        return tag;
    const size_t size = (is_text ? match_text : match_binary)(framer, at + tag, left - tag, packet);
    if (size == 0 || size == NEED_MORE)
        return size;
    packet->wire_size = tag + (is_text ? BASE64_SIZE(packet->wire_size) + 1 : packet->wire_size);
    packet->failures = framer->failures;
    framer->failures = 0;
    return tag + size;
}

static void refill(struct framer *framer)
{
    const size_t left = framer->end - framer->next;
    memmove(framer->buffer, framer->buffer + framer->next, left);
    const ssize_t result = framer->source.read(framer->source.user, framer->buffer + left,
                                               sizeof framer->buffer - left);
    const size_t got = result > 0 ? (size_t)result : 0;
    framer->error = result < 0 ? errno : 0;
    framer->at_end = got == 0;
    if (framer->bytes < sizeof framer->first)
        memcpy(framer->first + framer->bytes, framer->buffer + left,
               MIN(got, sizeof framer->first - framer->bytes));
    framer->bytes += got;
    framer->next = 0;
    framer->end = left + got;
}

const uint8_t *framer_peek(struct framer *framer, size_t size)
{
    while (framer->end - framer->next < size && !framer->at_end)
        refill(framer);
    return framer->end - framer->next >= size ? framer->buffer + framer->next : NULL;
}

void framer_skip(struct framer *framer, size_t size)
{
    framer->next += size;
}

static void pass_console(struct framer *framer, size_t size)
{
    if (framer->source.console && size)
        framer->source.console(framer->source.user, framer->buffer + framer->next, size);
    framer->next += size;
}

/* The bytes up to one that a tag can start with. A live console does not wait on every "t". */
static size_t plain_size(const struct framer *framer)
{
    const uint8_t third = (uint8_t) * (framer->source.console ? TKP_TEXT_TAG : ARENA_TAG);
    size_t at = framer->next;
    while (at < framer->end && framer->buffer[at] != (uint8_t)*TKP_TEXT_TAG &&
           framer->buffer[at] != (uint8_t)*TKP_BINARY_TAG && framer->buffer[at] != third)
        at++;
    return at - framer->next;
}

/* A packet that the end of the capture cuts short is no damage. */
enum found framer_next(struct framer *framer, struct packet *packet)
{
    while (framer_peek(framer, 1)) {
        const size_t plain = plain_size(framer);
        enum found found = FOUND_NOTHING_MORE;
        const size_t size = plain ? 0 : match(framer, packet, &found);
        if (size == NEED_MORE && !framer->at_end) {
            refill(framer);
        } else if (size == 0 || size == NEED_MORE) {
            pass_console(framer, MAX(plain, 1));
        } else {
            framer->next += found == FOUND_PACKET ? size : 0;
            return found;
        }
    }
    return FOUND_NOTHING_MORE;
}
