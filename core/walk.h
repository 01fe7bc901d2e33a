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

/* Both words at once, which one instruction loads. */
__extension__ typedef unsigned __int128 frame_record __attribute__((aligned(8), may_alias));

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
    uintptr_t floor; /* the lowest place for the next frame record */
    tkp_address *out, *end;
};

/* The words from `fp` up to `last`. If they are no whole number, the result is more than any stack
 * has, so that one comparison checks both range and alignment. */
static inline uint64_t height_of(uintptr_t fp, uintptr_t last)
{
    return (last - fp) >> 3 | (last - fp) << 61;
}

static inline uint64_t walk_step(struct walk *walk, uintptr_t last)
{
    const frame_record frame = *(const frame_record *)walk->fp;
    walk->fp = (uintptr_t)frame;
    *walk->out++ = (tkp_address)(frame >> 64);
    return height_of(walk->fp, last);
}

/* Follows the records from `fp`, which is one, as far as `last`. It looks at the depth only at every
 * other step, and so may pass `end` by two. */
static inline void walk_on(struct walk *walk, uintptr_t last)
{
    uint64_t height = height_of(walk->fp, last);
    uint64_t lowest;
    do {
        lowest = walk_step(walk, last);
        if (__builtin_expect(lowest >= height, 0)) {
            lowest = height;
            break;
        }
        height = walk_step(walk, last);
    } while ((height < lowest) & (walk->out <= walk->end));
    walk->floor = last - 8 * lowest + 8;
}

static inline bool walk_can_go_on(const struct walk *walk, uintptr_t last)
{
    return walk->floor <= last && height_of(walk->fp, last) <= (last - walk->floor) / 8 &&
           walk->out <= walk->end;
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

/* Whether a label that was pushed with this TKP_CALLERS_SP is of the stack from `low` to `last`. If
 * so, `*place` becomes the whole address. */
static inline bool label_is_on_stack(const struct tkp_label *label, uintptr_t low, uintptr_t last,
                                     uintptr_t *place)
{
    const tkp_address below_top = (tkp_address)(last + 16) - label->place;
    *place = last + 16 - below_top;
    return below_top <= last + 16 - low;
}

/* Fills in the record's frames, depth and gap, and gives each of its labels the number of frames
 * inside it. `stack` holds sp, or has a size of 0. */
static inline enum tkp_walk_end walk_among_labels(struct tkp_extent stack,
                                                  struct tkp_record *record, const struct tkp_interrupted *at)
{
    /* Below sp lie a task's labels from functions that have returned, but none of a handler's. */
    const uintptr_t low = at->context == TKP_IN_INTERRUPT ? at->sp : stack.start;
    struct tkp_label *const first = tkp_record_labels(record);
    tkp_address *const frames = tkp_record_frames(record);
    const uintptr_t top = stack.size ? stack.start + stack.size : 0;
    struct walk walk = {at->fp, at->sp, frames, frames + TKP_MAX_DEPTH};
    if (top && walk_can_go_on(&walk, top))
        record->gap = frame_gap(at->fp, at->sp);

    for (struct tkp_label *label = (struct tkp_label *)frames;; label--) {
        const bool is_last = label == first || label[-1].place == TKP_PLACE_TASK;
        uintptr_t last = top + 16;
        if (!is_last && !(top && label_is_on_stack(&label[-1], low, top, &last))) {
            label[-1].place = TKP_PLACE_ELSEWHERE;
            continue;
        }
        last = (last & ~(uintptr_t)7) - 16;
        if (top && walk_can_go_on(&walk, last))
            walk_on(&walk, last);
        if (is_last)
            return walk_end(&walk, record);
        label[-1].place = (tkp_address)(walk.out - frames);
    }
}

#endif
