/* The layout of the caller's arena: this header, a struct tkp_core for each core, then their rings.
 * It describes itself and holds offsets, not pointers, so it means the same in a copy of RAM. */
#ifndef TICKPROF_ARENA_H
#define TICKPROF_ARENA_H

#include <stdatomic.h>
#include <stdbool.h>

#include "tickprof/dump.h"
#include "tickprof/model.h"
#include "tickprof/tickprof.h"

_Static_assert(TKP_MAX_DEPTH >= 1 && TKP_MAX_DEPTH <= TKP_FORMAT_MAX_DEPTH, "see config.h");
_Static_assert(TKP_MAX_CODE_RANGES <= TKP_FORMAT_MAX_RANGES, "see config.h");

/* For code that does not run for each sample, which is then compiled for size. */
#define TKP_COLD __attribute__((cold, noinline))

#if !TKP_HOSTED
#define TKP_MARKS 0       /* how many offsets are marks */
#define TKP_STEP_HOSTED 0 /* bytes that hosted.h may add to a step of the encoder */
#endif

#define TKP_RECORD_MAX (sizeof(struct tkp_record) + TKP_MAX_DEPTH * sizeof(tkp_address))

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
    struct tkp_ring ring;
    _Atomic uint32_t state;
    uint32_t interval_ns;
    struct tkp_schedule schedule;
    uint64_t slot;            /* the one that the timer is set for */
    uint64_t deadline;        /* UINT64_MAX unless it is running */
    _Atomic uint64_t dropped; /* in periods */
    _Atomic bool overwriting; /* see recorder.c */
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

struct tkp_arena {
    struct tkp_arena_head head;
    struct tkp_extent code[TKP_MAX_CODE_RANGES];
    uint32_t stack_count;
    struct tkp_extent stacks[TKP_MAX_STACKS];
    struct tkp_stream stream;
    struct tkp_core cores[];
};

/* What a flight recorder does otherwise. Only firmware that asks for one links the code. */
struct tkp_recorder {
    void (*commit)(struct tkp_arena *arena, struct tkp_core *core, struct tkp_record *record);
    void (*wait_for_cores)(struct tkp_arena *arena);
};

/* The runtime's only variables. The first is NULL unless it is a flight recorder, and the second
 * until tkp_init() succeeds. */
extern const struct tkp_recorder *tkp_the_recorder __attribute__((visibility("hidden")));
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

TKP_COLD void tkp_clear(void *bytes, size_t size);

/* Moves the core's slot and deadline on to the first after `now`. */
TKP_COLD void tkp_core_aim(struct tkp_core *core, uint64_t now);

static inline void tkp_core_drop(struct tkp_core *core, uint64_t periods)
{
    /* There is one writer, so this needs no exclusive access, which may fail with the MMU off. */
    const uint64_t dropped = atomic_load_explicit(&core->dropped, memory_order_relaxed);
    atomic_store_explicit(&core->dropped, dropped + periods, memory_order_release);
}

#endif
