/* A ring's head moves only when a record is whole, and its tail before one is overwritten. So what
 * lies between them is sound, wherever the board was stopped. */
#include "ram_dump.h"

#include "tickprof/dump.h"

struct dump {
    record_fn *visit;
    void *user;
    const uint8_t *bytes;
    struct tkp_arena_head head;
    struct header header;
};

static bool is_sound(const struct tkp_arena_head *head)
{
    const uint64_t code_end = sizeof *head + (uint64_t)head->code_count * sizeof(struct tkp_extent);
    return head->clock_hz && head->size <= TKP_ARENA_MAX &&
           head->build_id_size <= sizeof head->build_id &&
           head->code_count - 1 < TKP_FORMAT_MAX_RANGES &&
           head->core_count - 1 < TKP_FORMAT_MAX_TRACKS &&
           head->core_size >= sizeof(struct tkp_ring) && code_end <= head->cores_at &&
           head->cores_at + (uint64_t)head->core_count * head->core_size <= head->size;
}

static void read_header(struct dump *dump)
{
    const struct tkp_arena_head *const head = &dump->head;
    struct header *const header = &dump->header;
    *header =
        (struct header){.version = head->version,
                        .recording = head->recording,
                        .segment = 1,
                        .clock_hz = head->clock_hz,
                        .traits = head->traits,
                        .identity = {.id_size = head->build_id_size, .code_crc = head->code_crc},
                        .anchor = head->anchor,
                        .code_shift = head->code_shift,
                        .range_count = head->code_count};
    memcpy(header->identity.id, head->build_id, head->build_id_size);
    for (unsigned i = 0; i < head->code_count; i++) {
        struct tkp_extent code;
        memcpy(&code, dump->bytes + sizeof *head + i * sizeof code, sizeof code);
        header->ranges[i] = (struct code_range){.start = code.start, .size = code.size};
    }
}

static uint64_t widen(const struct header *header, tkp_address low)
{
    for (unsigned i = 0; i < header->range_count; i++) {
        const tkp_address offset = low - (tkp_address)header->ranges[i].start;
        if (offset <= header->ranges[i].size)
            return header->ranges[i].start + offset;
    }
    return ADDRESS_UNKNOWN;
}

static void emit(const struct dump *dump, const struct position *at, struct record record)
{
    record.header = &dump->header;
    record.position = at;
    dump->visit(&record, dump->user);
}

static void emit_sample(const struct dump *dump, const struct position *at,
                        const struct tkp_record *record)
{
    uint64_t frames[TKP_FORMAT_MAX_DEPTH];
    for (unsigned i = 0; i < record->depth; i++)
        frames[record->depth - 1 - i] = widen(&dump->header, record->frames[i]);
    const bool on_time = tkp_is_on_time(record->late, at->schedule.period, dump->head.traits);
    struct sample sample = {.weight = record->weight,
                            .late = on_time ? 0 : record->late,
                            .gap = record->gap,
                            .pc = widen(&dump->header, record->pc),
                            .lr = widen(&dump->header, record->lr),
                            .depth = record->depth,
                            .frames = frames};
    sample_set_flags(&sample, record->flags);
    emit(dump, at, (struct record){.kind = RECORD_SAMPLE, .sample = sample});
}

/* As the encoder would: the track is described at the start, at a change of rate, and at the end.
 */
static bool read_ring(const struct dump *dump, unsigned core, const struct tkp_ring *ring)
{
    struct position at = {.track = core};
    struct totals totals = {0};
    uint32_t dropped = 0;
    uint32_t place = ring->tail;
    for (uint32_t left = ring->size / sizeof(struct tkp_record) + 1; left && place != ring->head;
         left--) {
        const struct tkp_record *const record =
            (const struct tkp_record *)(dump->bytes + ring->start + place);
        if (!tkp_record_is_sound(record, place, dump->head.size - ring->start))
            break;
        if (at.interval_ns && record->dropped != dropped) {
            totals.dropped += record->dropped - dropped;
            emit(dump, &at,
                 (struct record){.kind = RECORD_DROPPED, .count = record->dropped - dropped});
        }
        dropped = record->dropped;
        at.slot = tkp_record_slot(record);
        if (record->interval_ns != at.interval_ns) {
            at.interval_ns = record->interval_ns;
            at.schedule = tkp_schedule_for(at.interval_ns, dump->head.clock_hz, dump->head.traits,
                                           dump->head.recording, core);
            emit(dump, &at, (struct record){.kind = RECORD_TRACK, .totals = totals});
        }
        emit_sample(dump, &at, record);
        at.slot += record->weight;
        totals.sampled += record->weight;
        totals.cost += record->cost;
        place = tkp_ring_next(ring, place, record->depth);
    }
    emit(dump, &at, (struct record){.kind = RECORD_TRACK, .totals = totals});
    return place == ring->head;
}

static uint64_t read_rings(const struct dump *dump)
{
    uint64_t damaged = 0;
    emit(dump, NULL, (struct record){.kind = RECORD_HEADER});
    for (unsigned core = 0; core < dump->head.core_count; core++) {
        struct tkp_ring ring;
        memcpy(&ring, dump->bytes + dump->head.cores_at + (size_t)core * dump->head.core_size,
               sizeof ring);
        damaged += (ring.start | ring.tail) % 4 || ring.tail >= ring.size ||
                   (uint64_t)ring.start + ring.size + sizeof(struct tkp_record) > dump->head.size ||
                   !read_ring(dump, core, &ring);
    }
    if (damaged)
        emit(dump, NULL, (struct record){.kind = RECORD_DAMAGE, .count = damaged});
    emit(dump, NULL, (struct record){.kind = RECORD_END});
    return damaged;
}

/* It grows only as the bytes arrive, so a damaged size takes no more memory than the file has. */
static bool take(struct framer *framer, GByteArray *bytes, uint32_t size)
{
    while (bytes->len < size) {
        const uint32_t step = MIN(size - bytes->len, 4096U);
        const uint8_t *const next = framer_peek(framer, step);
        if (!next)
            return false;
        g_byte_array_append(bytes, next, step);
        framer_skip(framer, step);
    }
    return true;
}

enum arena_result arena_read(struct framer *framer, record_fn *visit, void *user, uint64_t *damaged,
                             const char *name, GError **error)
{
    g_autofree struct dump *dump = g_new0(struct dump, 1);
    const uint8_t *const head = framer_peek(framer, sizeof dump->head);
    if (head)
        memcpy(&dump->head, head, sizeof dump->head);
    if (!is_sound(&dump->head)) {
        framer_skip(framer, sizeof dump->head.magic);
        return ARENA_IS_NONE;
    }

    g_autoptr(GByteArray) bytes = g_byte_array_new();
    if (dump->head.version != TKP_FORMAT_VERSION) {
        (void)FAIL(error,
                   "the arena in %s has format version %u, and this tickprof reads only version "
                   "%d. Use a newer one.",
                   name, dump->head.version, TKP_FORMAT_VERSION);
        return ARENA_IS_UNREADABLE;
    }
    if (!take(framer, bytes, dump->head.size)) {
        (void)FAIL(error, "%s ends inside the arena, which has %u bytes. Dump all of them.", name,
                   dump->head.size);
        return ARENA_IS_UNREADABLE;
    }
    dump->visit = visit;
    dump->user = user;
    dump->bytes = bytes->data;
    read_header(dump);
    *damaged = read_rings(dump);
    return ARENA_WAS_READ;
}
