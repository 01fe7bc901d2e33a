/* The parts of a board's arena that a host reads from a dump of RAM. Their layout is part of the
 * format; docs/format.md describes it. */
#ifndef TICKPROF_DUMP_H
#define TICKPROF_DUMP_H

#include <stdbool.h>

#include "tickprof/config.h"
#include "tickprof/format.h"

#define TKP_ARENA_MAGIC 0x616e657261706b74U /* "tkparena" in little-endian memory */
#define TKP_ARENA_MAX 0x7fffffffU

/* The arena starts with this, at a multiple of 8. Each `_at` is an offset from there. */
struct tkp_arena_head {
    uint64_t magic;
    uint8_t version;
    uint8_t traits;
    uint8_t code_shift;
    uint8_t build_id_size;
    uint32_t size; /* of the whole arena */
    uint32_t core_count;
    uint32_t cores_at; /* each core's part starts with its struct tkp_ring */
    uint32_t core_size;
    uint32_t code_count; /* of the struct tkp_extent that follow this */
    uint32_t clock_hz;
    uint32_t recording;
    uint32_t code_crc;  /* of the first range, if there is no build id */
    uint32_t code_span; /* of the ranges laid end to end, and so the offset of any other address */
    uint64_t anchor;    /* where tkp_anchor() runs, which tells the host how far the image moved */
    uint8_t build_id[TKP_FORMAT_MAX_BUILD_ID];
};

struct tkp_extent {
    uint64_t start;
    uint64_t size;
};

#if TKP_HOSTED
typedef uint64_t tkp_address;
#else
/* The low half of an address. It tells the ranges of code apart, takes half the room, and leaves
 * out any pointer authentication code, all at no cost to the interrupt. */
typedef uint32_t tkp_address;
#endif

/* One sample in a ring. It stands alone: no earlier record is needed to read it. */
struct tkp_record {
    uint8_t kind; /* TKP_RECORD_SAMPLE */
    uint8_t flags;
    uint8_t gap;
    uint8_t depth;
    uint32_t slot_low, slot_high; /* in halves, since a record is only 4-aligned */
    uint32_t late;                /* ticks since that slot's deadline, up to UINT32_MAX */
    uint32_t weight;              /* deadlines that had fallen due, from that one on */
    uint32_t interval_ns;
    uint32_t dropped; /* the low half of tkp_core.dropped */
    uint32_t cost;    /* ticks that tkp_sample() took */
    tkp_address pc, lr;
    tkp_address frames[]; /* return addresses, innermost first */
};

/* A queue of records with one writer and one reader, which need only acquire and release. A record
 * starts below `size` and may run past it, into slack, so that it is always in one piece. */
struct tkp_ring {
    _Atomic uint32_t head; /* where the sampler writes next */
    _Atomic uint32_t tail; /* where the drain reads next */
    uint32_t size;
    uint32_t start; /* from the start of the arena */
};

static inline uint64_t tkp_record_slot(const struct tkp_record *record)
{
    return (uint64_t)record->slot_high << 32 | record->slot_low;
}

/* The position after a record of `depth` frames. */
static inline uint32_t tkp_ring_next(const struct tkp_ring *ring, uint32_t position, uint32_t depth)
{
    position += (uint32_t)(sizeof(struct tkp_record) + depth * sizeof(tkp_address));
    return position < ring->size ? position : 0;
}

/* Whether `record`, at `position`, can be one that the sampler finished, in a ring that ends
 * `ring_end` bytes after its start. Memory that has been through a crash may hold anything. */
static inline bool tkp_record_is_sound(const struct tkp_record *record, uint32_t position,
                                       uint32_t ring_end)
{
    return record->kind == TKP_RECORD_SAMPLE && record->depth <= TKP_FORMAT_MAX_DEPTH &&
           record->weight && (record->flags & TKP_WALK_END_MASK) <= TKP_WALK_BROKEN &&
           (record->flags >> TKP_CONTEXT_SHIFT & TKP_CONTEXT_MASK) <= TKP_CONTEXT_FAULT &&
           record->interval_ns - 1 < 1000000000U &&
           position + sizeof *record + record->depth * sizeof(tkp_address) <= ring_end;
}

#endif
