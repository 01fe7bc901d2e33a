/* The frame-pointer walk. It is a header so that the sampler inlines it.
 *
 * It cannot fault: it reads only between sp and the end of the known stack that holds sp, at
 * aligned and strictly rising addresses, and at most TKP_WALK_STEPS times. */
#ifndef TICKPROF_WALK_H
#define TICKPROF_WALK_H

#include "arena.h"

#define STACK_MIN 32

/* The words of a frame record, on AArch64 and on x86-64. */
enum {
    CALLER_FP,
    RETURN_ADDRESS,
};

/* A stack as the walk takes it: up to the last aligned address where a whole frame record fits. */
static inline struct tkp_extent walkable(uintptr_t start, uintptr_t end)
{
    return (struct tkp_extent){start, (end & ~(uintptr_t)7) - 16 - start};
}

static inline bool stack_holds(const struct tkp_extent *stack, uintptr_t sp)
{
    return sp - stack->start <= stack->size;
}

struct walk {
    uintptr_t fp;
    uintptr_t floor; /* the next frame record must lie above this */
    tkp_address *out, *end;
};

/* The words from `fp` up to `last`. If they are no whole number, the result is more than any stack
 * has, so that one comparison checks both range and alignment. */
static inline uint64_t height_of(uintptr_t fp, uintptr_t last)
{
    return (last - fp) >> 3 | (last - fp) << 61;
}

/* Follows the records from `fp`, which is one at this `height`, as far as `last`. It may pass `end`
 * by two. */
static inline __attribute__((always_inline)) void walk_on(struct walk *walk, uintptr_t last,
                                                          uint64_t height)
{
    uint64_t lowest;
#if defined(__aarch64__) && !TKP_HOSTED
    /* The loop below, two steps a turn. Compilers take a quarter more instructions for it. */
    uintptr_t lr;
    __asm__("1: ldp %[fp], %[lr], [%[fp]]\n"
            "   str %w[lr], [%[out]], #4\n"
            "   sub %[lowest], %[last], %[fp]\n"
            "   ror %[lowest], %[lowest], #3\n"
            "   cmp %[lowest], %[height]\n"
            "   b.hs 2f\n"
            "   ldp %[fp], %[lr], [%[fp]]\n"
            "   str %w[lr], [%[out]], #4\n"
            "   sub %[height], %[last], %[fp]\n"
            "   ror %[height], %[height], #3\n"
            "   cmp %[height], %[lowest]\n"
            "   ccmp %[out], %[end], #2, lo\n"
            "   b.ls 1b\n"
            "2:"
            : [fp] "+&r"(walk->fp), [out] "+&r"(walk->out), [height] "+&r"(height),
              [lowest] "=&r"(lowest), [lr] "=&r"(lr)
            : [last] "r"(last), [end] "r"(walk->end)
            : "cc", "memory");
    lowest = lowest < height ? lowest : height;
#else
    do {
        const uintptr_t *const frame = (const uintptr_t *)walk->fp;
        walk->fp = frame[CALLER_FP];
        *walk->out++ = (tkp_address)frame[RETURN_ADDRESS];
        lowest = height;
        height = height_of(walk->fp, last);
    } while (height < lowest && walk->out <= walk->end);
#endif
    walk->floor = last - 8 * lowest;
}

static inline uint8_t frame_gap(uintptr_t fp, uintptr_t sp)
{
    return (uint8_t)((fp - sp) / 8 < TKP_GAP_FAR ? (fp - sp) / 8 : TKP_GAP_FAR);
}

/* Sets the record's depth. */
static inline enum tkp_walk_end walk_end(const struct walk *walk, struct tkp_record *record)
{
    const tkp_address *const frames = walk->end - TKP_MAX_DEPTH;
    if (__builtin_expect(walk->out > walk->end, 0)) {
        record->depth = TKP_MAX_DEPTH;
        return TKP_WALK_TRUNCATED;
    }
    record->depth = (uint8_t)(walk->out - frames);
    return walk->fp ? TKP_WALK_BROKEN : TKP_WALK_COMPLETE;
}

/* How far below the top of a stack a label's function is, whose `last` is given. */
static inline tkp_address label_depth(const struct tkp_label *label, uintptr_t last)
{
    return (tkp_address)(last + 16) - label->place;
}

/* Fills in the record's frames, depth and gap, and gives each of its labels the number of frames
 * inside it. `stack` holds sp, or has a size of 0. The walk goes from one label to the next. */
static inline enum tkp_walk_end walk_among_labels(struct tkp_extent stack,
                                                  struct tkp_record *record,
                                                  const struct tkp_interrupted *at)
{
    tkp_address *const frames = tkp_record_frames(record);
    const uintptr_t top = stack.start + stack.size;
    struct walk walk = {at->fp, stack.size ? at->sp - 1 : UINTPTR_MAX, frames,
                        frames + TKP_MAX_DEPTH};
    if (walk.fp > walk.floor && walk.fp <= top && walk.fp % 8 == 0)
        record->gap = frame_gap(at->fp, at->sp);

    /* Below sp lie a task's labels from functions that have returned, but none of a handler's. */
    const uintptr_t deepest =
        top + 16 - (at->context == TKP_IN_INTERRUPT && stack.size ? at->sp : stack.start);
    const struct tkp_label *const first =
        tkp_record_labels(record) +
        (tkp_record_label_count(record) && tkp_record_labels(record)->place == TKP_PLACE_TASK);
    for (struct tkp_label *label = (struct tkp_label *)frames - 1;; label--) {
        const uintptr_t depth = label < first ? 0 : label_depth(label, top);
        if (depth > deepest) {
            label->place = TKP_PLACE_ELSEWHERE;
            continue;
        }
        const uintptr_t last = top - (depth & ~(uintptr_t)7);
        if (walk.fp <= last && walk.fp > walk.floor && walk.fp % 8 == 0 && walk.out <= walk.end)
            walk_on(&walk, last, (last - walk.fp) / 8);
        if (label < first)
            return walk_end(&walk, record);
        label->place = (tkp_address)(walk.out - frames);
    }
}

#endif
