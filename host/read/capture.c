/* Joins packets into segments, and counts the ones that are missing. */
#include "capture.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decode.h"
#include "framing.h"
#include "progress.h"
#include "ram_dump.h"

/* Twice what a segment of the deepest stacks and longest paths can take. */
#define SEGMENT_MAX ((size_t)4 << 20)

/* A packet that matches one of the last so many is an echo, as from a link that sends again. */
#define ECHO_WINDOW 16

struct reader {
    record_fn *visit;
    packet_fn *see;
    void *user;
    struct capture_summary summary;
    struct decoder *decoder;
    GByteArray *segment;
    bool in_segment;
    unsigned version;
    uint64_t segments;
    uint16_t expected; /* the next sequence number */
    uint32_t recent_crcs[ECHO_WINDOW];
    uint64_t failures_seen;
    struct framer framer;
};

static void count_damage(struct reader *reader, uint64_t packets)
{
    if (packets == 0)
        return;
    reader->summary.damaged_packets += packets;
    reader->visit(&(struct record){.kind = RECORD_DAMAGE, .count = packets}, reader->user);
}

static void end_segment(struct reader *reader)
{
    if (reader->in_segment && reader->segment->len &&
        !decode_segment(reader->decoder, reader->version, reader->segment->data,
                        reader->segment->len))
        count_damage(reader, 1);
    g_byte_array_set_size(reader->segment, 0);
    reader->in_segment = false;
}

/* The tags with no good packet behind them, since this was last asked. */
static uint64_t new_failures(struct reader *reader)
{
    const uint64_t before = reader->failures_seen;
    reader->failures_seen = reader->framer.text_failures + reader->framer.binary_failures;
    return reader->failures_seen - before;
}

static bool is_boot(const struct packet *packet)
{
    return packet->restart && packet->sequence == 0;
}

/* A board with no entropy boots alike each time, so only an immediate repeat of that is an echo. */
static bool is_echo(const struct reader *reader, const struct packet *packet)
{
    const uint16_t age = (uint16_t)(reader->expected - packet->sequence);
    return reader->summary.packets && age >= 1 && age <= (is_boot(packet) ? 1 : ECHO_WINDOW) &&
           reader->recent_crcs[packet->sequence % ECHO_WINDOW] == packet->crc;
}

static void take_packet(struct reader *reader, const struct packet *packet)
{
    if (is_echo(reader, packet))
        return;

    /* Within a run the sequence numbers tell exactly, and console text that happens to hold a tag
     * is no damage. Before a run's first good packet there is only what can be seen. */
    const uint16_t skipped = (uint16_t)(packet->sequence - reader->expected);
    const bool same_run = reader->summary.packets && !is_boot(packet) && skipped <= INT16_MAX;
    const uint64_t failures = new_failures(reader);
    if (packet->restart || skipped)
        end_segment(reader);
    if (reader->summary.packets || !is_boot(packet))
        count_damage(reader, same_run ? skipped : failures);

    reader->summary.packets++;
    reader->summary.packet_bytes += packet->wire_size;
    reader->version = packet->version;
    reader->expected = (uint16_t)(packet->sequence + 1);
    reader->recent_crcs[packet->sequence % ECHO_WINDOW] = packet->crc;
    reader->segments += packet->restart;
    reader->in_segment |= packet->restart;
    if (reader->see)
        reader->see(packet, reader->in_segment, reader->user);
    if (reader->in_segment)
        g_byte_array_append(reader->segment, packet->payload, (guint)packet->size);
    if (reader->segment->len > SEGMENT_MAX) {
        end_segment(reader);
        count_damage(reader, 1);
    }
}

static bool explain_no_packets(const struct framer *framer, const char *name, GError **error)
{
    if (framer->bytes == 0)
        return FAIL(error, "%s is empty. Check that the board's console was saved to it.", name);
    if (memcmp(framer->first, ELFMAG, SELFMAG) == 0)
        return FAIL(error,
                    "%s is not a tickprof capture but an ELF file. Name the saved console output "
                    "first, and the ELF file after --elf.",
                    name);
    if (memcmp(framer->first, "SQLi", sizeof framer->first) == 0)
        return FAIL(error,
                    "%s is a database and no capture. A profile store cannot come through a pipe: "
                    "name its file.",
                    name);
    if (framer->text_failures)
        return FAIL(error,
                    "every packet in %s is damaged. Check the baud rate, and that nothing wraps or "
                    "cuts long lines.",
                    name);
    return FAIL(error,
                "%s is not a tickprof capture: it holds no whole packet, and no arena. Give the "
                "board's console "
                "output, saved byte for byte (not as UTF-16, and not compressed), from firmware "
                "that calls tkp_drain() or tkp_flush(). Through a terminal, use LINK=text.",
                name);
}

static bool read_packets(struct reader *reader, const char *name, GError **error)
{
    struct packet packet;
    for (enum found found; (found = framer_next(&reader->framer, &packet)) != FOUND_NOTHING_MORE;) {
        if (found == FOUND_ARENA) {
            /* The rest of a dump is of no interest, not even a packet in some buffer. */
            uint64_t damaged = 0;
            const enum arena_result result =
                arena_read(&reader->framer, reader->visit, reader->user, &damaged, name, error);
            if (result == ARENA_IS_NONE)
                continue;
            reader->summary =
                (struct capture_summary){.damaged_packets = damaged, .is_ram_dump = true};
            return result == ARENA_WAS_READ;
        }
        if (packet.version == 0 || packet.version > TKP_FORMAT_VERSION)
            return FAIL(error,
                        "%s has format version %u, and this tickprof reads up to version %d. Use "
                        "the tickprof that came with the firmware's runtime, or a newer one.",
                        name, packet.version, TKP_FORMAT_VERSION);
        take_packet(reader, &packet);
    }
    if (reader->framer.error)
        return FAIL_SYSTEM(error, reader->framer.error, "cannot read %s", name);
    if (reader->summary.packets == 0)
        return explain_no_packets(&reader->framer, name, error);
    end_segment(reader);
    count_damage(reader, new_failures(reader));

    reader->summary.looks_mangled =
        reader->framer.binary_failures && reader->summary.damaged_packets;
    if (reader->segments == 0 && reader->summary.looks_mangled)
        return FAIL(error, "too little of %s is whole to be read. %s", name, CAPTURE_MANGLED);
    if (reader->segments == 0)
        return FAIL(error,
                    "%s has packets, but not the header that the target repeats each second. "
                    "Record for longer.",
                    name);
    return true;
}

const char *capture_name(const char *path)
{
    return g_str_equal(path, "-") ? "standard input" : path;
}

static bool read_source(struct source source, const char *name, record_fn *visit, packet_fn *see,
                        void *user, struct capture_summary *summary, GError **error)
{
    g_autofree struct reader *reader = g_new0(struct reader, 1);
    reader->visit = visit;
    reader->see = see;
    reader->user = user;
    reader->decoder = decoder_new(visit, user);
    reader->segment = g_byte_array_new();
    reader->framer.source = source;
    const bool ok = read_packets(reader, name, error);
    *summary = reader->summary;

    g_byte_array_unref(reader->segment);
    decoder_free(reader->decoder);
    return ok;
}

bool capture_read_from(struct source source, const char *name, record_fn *visit, void *user,
                       struct capture_summary *summary, GError **error)
{
    return read_source(source, name, visit, NULL, user, summary, error);
}

struct file {
    int fd;
    uint64_t done, size;
};

static ssize_t read_file(void *user, void *bytes, size_t size)
{
    struct file *const file = user;
    progress_show("Reading", file->done, file->size);
    const ssize_t got = read(file->fd, bytes, size);
    file->done += (uint64_t)MAX(got, 0);
    return got;
}

bool capture_read(const char *path, record_fn *visit, void *user, struct capture_summary *summary,
                  GError **error)
{
    return capture_read_packets(path, visit, NULL, user, summary, error);
}

bool capture_read_packets(const char *path, record_fn *visit, packet_fn *see, void *user,
                          struct capture_summary *summary, GError **error)
{
    const int fd = g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return FAIL_SYSTEM(error, errno, "cannot open %s", path);
    struct stat status = {0};
    fstat(fd, &status);
    struct file file = {fd, 0, (uint64_t)status.st_size};
    const bool ok = read_source((struct source){read_file, NULL, &file}, capture_name(path), visit,
                                see, user, summary, error);
    progress_end();
    close(fd);
    return ok;
}
