/* The layout of the caller's arena: this header, a struct tkp_core for each core, then their rings.
 * It describes itself and holds offsets, not pointers, so it means the same in a copy of RAM. */
#ifndef TICKPROF_ARENA_H
#define TICKPROF_ARENA_H

#include <stdatomic.h>
#include <stdbool.h>

#include "tickprof/format.h"
#include "tickprof/model.h"
#include "tickprof/tickprof.h"

_Static_assert(TKP_MAX_DEPTH >= 1 && TKP_MAX_DEPTH <= TKP_FORMAT_MAX_DEPTH, "see config.h");
_Static_assert(TKP_MAX_CODE_RANGES <= TKP_FORMAT_MAX_RANGES, "see config.h");

#define TKP_ARENA_MAGIC 0x616e657261706b74U /* "tkparena" in little-endian memory */

/* For code that does not run for each sample, which is then compiled for size. */
#define TKP_COLD __attribute__((cold, noinline))

#if TKP_HOSTED
typedef uint64_t tkp_address;
#else
/* The low half of an address. It tells the ranges of code apart, takes half the room, and leaves
 * out any pointer authentication code, all at no cost to the interrupt. */
typedef uint32_t tkp_address;
#define TKP_MARKS 0       /* how many offsets are marks */
#define TKP_STEP_HOSTED 0 /* bytes that hosted.h may add to a step of the encoder */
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

#define TKP_RECORD_MAX (sizeof(struct tkp_record) + TKP_MAX_DEPTH * sizeof(tkp_address))

/* A queue of records with one writer and one reader, which need only acquire and release. A record
 * starts below `size` and may run past it, into slack, so that it is always in one piece. */
struct tkp_ring {
    _Atomic uint32_t head; /* where the sampler writes next */
    _Atomic uint32_t tail; /* where the drain reads next */
    uint32_t size;
    uint32_t start; /* from the start of the arena */
};

/* What the stream has said of one core. Only the drain touches it. */
struct tkp_track {
    uint64_t slot; /* of the next sample, if nothing comes between */
    uint64_t sampled, dropped, cost;
    uint64_t round_dropped; /* tkp_core.dropped when this round of the drain began */
    uint32_t round_head;    /* and the ring's head */
    uint32_t interval_ns;
    uint32_t period;
    uint32_t segment; /* the last one that described this track */
    uint8_t flags;
    uint8_t length;
    tkp_address chain[TKP_MAX_DEPTH + 1]; /* of the last sample, root first */
};

enum tkp_core_state {
    TKP_CORE_STOPPED,
    TKP_CORE_RUNNING,
    TKP_CORE_PAUSED,
};

/* Apart from `track` and the ring's tail, only the core itself writes here: in the sampling
 * interrupt, or with that masked. */
struct tkp_core {
    _Atomic uint32_t state;
    uint32_t interval_ns;
    struct tkp_schedule schedule;
    uint64_t slot;            /* the one that the timer is set for */
    uint64_t deadline;        /* UINT64_MAX unless it is running */
    _Atomic uint64_t dropped; /* in periods */
    struct tkp_ring ring;
    struct tkp_track track;
};

/* The most that one step of the encoder adds: a header, two records of numbers, and a sample in
 * which every offset takes its longest code. */
#define TKP_STEP_MAX                                                                               \
    (64 + 19 * TKP_MAX_CODE_RANGES + 96 + 6 * (TKP_MAX_DEPTH + 2) + TKP_STEP_HOSTED)

enum tkp_ending {
    TKP_ENDING_NOT_BEGUN,
    TKP_ENDING_TOTALS,
    TKP_ENDING_SENT,
};

/* The encoder's output on its way into packets. Only the drain touches it. */
struct tkp_stream {
    uint64_t bits; /* the low `bit_count` are not yet in `bytes` */
    uint32_t bit_count;
    uint32_t size;
    uint64_t oldest_time; /* of the first sample that has not wholly left */
    uint64_t newest_time; /* of the last one encoded */
    uint64_t segment_ns;  /* where the segment's first sample lies in the schedule */
    uint32_t segment;     /* counted from 1 */
    uint32_t segment_samples;
    uint32_t track; /* the one that records now refer to */
    uint32_t turn;  /* the core that this round has reached */
    uint16_t sequence;
    uint8_t link;
    uint8_t ending;
    bool round_stopped; /* no core was started when this round began */
    bool in_segment;
    bool restart; /* `bytes` begins a segment */
    bool sealed;  /* all of `bytes` must leave before more is encoded */
    volatile bool busy;
    struct tkp_model model;
    uint8_t bytes[TKP_PAYLOAD_MAX + TKP_STEP_MAX];
};

struct tkp_extent {
    uintptr_t start;
    uintptr_t size;
};

struct tkp_arena {
    uint64_t magic;
    uint32_t version;
    uint32_t core_count;
    uint32_t clock_hz;
    uint32_t recording;
    uint32_t code_count;
    uint32_t code_span; /* of the ranges laid end to end, and so the offset of any other address */
    uint32_t stack_count;
    uint32_t code_crc; /* of the first range, if there is no build id */
    uintptr_t anchor;  /* where tkp_anchor() runs, which tells the host how far the image moved */
    struct tkp_extent code[TKP_MAX_CODE_RANGES];
    struct tkp_extent stacks[TKP_MAX_STACKS];
    uint32_t build_id_size;
    uint8_t build_id[TKP_FORMAT_MAX_BUILD_ID];
    struct tkp_stream stream;
    struct tkp_core cores[];
};

/* The runtime's only variable. NULL until tkp_init() succeeds. */
extern struct tkp_arena *tkp_the_arena __attribute__((visibility("hidden")));

static inline struct tkp_core *tkp_core_at(struct tkp_arena *arena, uint32_t number)
{
    struct tkp_core *core = &arena->cores[number];
    __asm__("" : "+r"(core)); /* or gcc works the address out again for each member */
    return core;
}

static inline uint32_t tkp_arena_header_size(uint32_t cores)
{
    return (uint32_t)(sizeof(struct tkp_arena) + cores * sizeof(struct tkp_core));
}

/* Gives core `number` its even share of an arena of `size` bytes. */
static inline void tkp_ring_place(struct tkp_ring *ring, uint32_t size, uint32_t cores,
                                  uint32_t number)
{
    const uint32_t header = tkp_arena_header_size(cores);
    const uint32_t share = (size - header) / cores & -(uint32_t)sizeof(tkp_address);
    ring->start = header + number * share;
    ring->size = share - (uint32_t)TKP_RECORD_MAX;
}

static inline struct tkp_record *tkp_ring_record(struct tkp_arena *arena,
                                                 const struct tkp_ring *ring, uint32_t position)
{
    return (struct tkp_record *)((uint8_t *)arena + ring->start + position);
}

/* The position after a record of `depth` frames. */
static inline uint32_t tkp_ring_next(const struct tkp_ring *ring, uint32_t position, uint32_t depth)
{
    position += (uint32_t)(sizeof(struct tkp_record) + depth * sizeof(tkp_address));
    return position < ring->size ? position : 0;
}

/* Moves the core's slot and deadline to the first after `now`. */
TKP_COLD void tkp_core_aim(struct tkp_core *core, uint64_t now);

static inline void tkp_core_drop(struct tkp_core *core, uint64_t periods)
{
    /* There is one writer, so this needs no exclusive access, which may fail with the MMU off. */
    const uint64_t dropped = atomic_load_explicit(&core->dropped, memory_order_relaxed);
    atomic_store_explicit(&core->dropped, dropped + periods, memory_order_release);
}

#endif
