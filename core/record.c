#include "record.h"

uint32_t tkp_ring_spare(struct tkp_core *core, uint32_t need)
{
    if (tkp_the_recorder)
        return tkp_the_recorder->make_room(core, need);
    const uint32_t room = ring_room(&core->ring);
    return room > need ? room - need : 0;
}

void tkp_count_easy_bytes(struct tkp_core *core)
{
    const struct tkp_ring *const ring = &core->ring;
    const uint32_t room = ring_room(ring);
    const uint32_t kept = ring->size / 2 + TKP_RECORD_MAX;
    core->easy_bytes =
        room < kept || core->schedule.back_off || takes_too_long(core, 0) || tkp_the_recorder
            ? 0
            : room - kept;
}

void tkp_record_commit(struct tkp_core *core, const struct tkp_record *record)
{
    const uint32_t size = tkp_record_size(record);
    if (tkp_the_recorder) {
        tkp_the_recorder->commit(core, record, size);
        return;
    }
    ring_advance(&core->ring, tkp_ring_next(&core->ring, ring_head(&core->ring), size));
    tkp_count_easy_bytes(core);
}
