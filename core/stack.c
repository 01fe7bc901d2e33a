#include "stack.h"

#include "bits.h"

uint32_t tkp_locate_anywhere(const struct tkp_arena *arena, tkp_address address)
{
    uint32_t base = 0;
    uint32_t found = arena->code_span;
    for (uint32_t i = 0; i < arena->code_count; i++) {
        const tkp_address offset = address - (tkp_address)arena->code[i].start;
        if (offset < arena->code[i].size)
            return base + offset;
        if (offset == arena->code[i].size) /* unless another range starts here */
            found = base + offset;
        base += (uint32_t)tkp_range_span(arena->code[i].size);
    }
    return found;
}

/* Signed distances as 0, -1, 1, -2, ... Offsets have 31 bits, so none is lost. */
static inline uint32_t distance(uint32_t from, uint32_t to)
{
    const uint32_t difference = to - from;
    return difference << 1 ^ -(difference >> 31);
}

/* Codes an offset that is a pc, or that the parent's list does not hold, in the shortest way. */
static inline __attribute__((always_inline)) void
put_unlisted(struct tkp_arena *arena, uint32_t parent, uint32_t front, uint32_t offset, bool is_pc)
{
    struct tkp_model *const model = &arena->stream.model;
    const uint32_t order = is_pc ? TKP_ORDER_PC_DISTANCE : TKP_ORDER_FRAME_DISTANCE;
    const bool listed = model->links[front] != 0;

    /* Each code below starts with the zeros that say "not exact" and "not near", where a list
     * makes those possible. */
    const uint32_t zeros = !listed ? 0 : is_pc ? 1 : 2;
    enum tkp_match match = TKP_MATCH_NONE;
    struct tkp_code code =
        fixed(offset, zeros + 1 + tkp_bit_length(arena->code_span >> TKP_CODE_SHIFT));

    const struct tkp_code from_parent = golomb(distance(parent, offset), order);
    if (zeros + 1 + from_parent.size < code.size) {
        match = TKP_MATCH_PARENT;
        code = join(fixed(1, zeros + 1), from_parent);
    }

    uint32_t nearest = front;
    if (listed) {
        uint32_t least = UINT32_MAX;
        uint32_t nearest_rank = 0;
        uint32_t place = front;
        for (uint32_t rank = 0; rank < TKP_MODEL_RANKS && model->links[place]; rank++) {
            const uint32_t away = distance(model->offset[model->links[place]], offset);
            if (away < least) {
                least = away;
                nearest = place;
                nearest_rank = rank;
            }
            place = model->links[place];
        }
        const struct tkp_code entry = join(fixed(1, zeros), golomb(nearest_rank, TKP_ORDER_RANK));
        const struct tkp_code from_entry = golomb(least, order);
        if (entry.size + from_entry.size <= code.size) {
            match = TKP_MATCH_NEAR;
            code = join(entry, from_entry);
        }
    }
    put(&arena->stream, code);
    tkp_model_update(model, front, nearest, match, offset, is_pc);
}

static inline void put_frame(struct tkp_arena *arena, uint32_t parent, uint32_t offset)
{
    struct tkp_model *const model = &arena->stream.model;
    const uint32_t front = tkp_model_front(parent);
    uint32_t place = front;
    for (uint32_t rank = 0; rank < TKP_MODEL_RANKS && model->links[place]; rank++) {
        if (model->offset[model->links[place]] == offset) {
            put(&arena->stream, join(fixed(1, 1), golomb(rank, TKP_ORDER_RANK)));
            tkp_model_update(model, front, place, TKP_MATCH_EXACT, offset, false);
            return;
        }
        place = model->links[place];
    }
    put_unlisted(arena, parent, front, offset, false);
}

/* The chain is the return addresses from the root, then lr unless it repeats the last of them.
 * Returns how many at its start are as in the track's last sample. */
static inline uint32_t update_chain(struct tkp_track *track, const struct tkp_record *record,
                                    bool with_lr)
{
    const uint32_t depth = record->depth;
    const uint32_t common = depth < track->length ? depth : track->length;
    const tkp_address *frame = record->frames + depth;
    uint32_t kept = 0;
    for (; kept < common && track->chain[kept] == frame[-1]; kept++)
        frame--;
    for (tkp_address *out = track->chain + kept; frame != record->frames; out++)
        *out = *--frame;

    if (with_lr) {
        kept += kept == depth && depth < track->length && track->chain[depth] == record->lr;
        track->chain[depth] = record->lr;
    }
    track->length = (uint8_t)(depth + with_lr);
    return kept;
}

void tkp_encode_stack(struct tkp_arena *arena, struct tkp_track *track,
                      const struct tkp_record *record)
{
    const bool with_lr = record->depth == 0 || record->lr != record->frames[0];
    const uint32_t last_length = track->length;
    const uint32_t kept = update_chain(track, record, with_lr);
    const uint32_t length = track->length;
    put(&arena->stream, join(join(fixed(with_lr, 1), golomb(last_length - kept, TKP_ORDER_POPPED)),
                             golomb(length - kept, TKP_ORDER_PUSHED)));

    uint32_t parent = kept ? tkp_locate(arena, track->chain[kept - 1]) : 0;
    for (uint32_t i = kept; i < length; i++) {
        const uint32_t offset = tkp_locate(arena, track->chain[i]);
        put_frame(arena, parent, offset);
        parent = offset;
    }
    put_unlisted(arena, parent, tkp_model_front(parent), tkp_locate(arena, record->pc), true);
}
