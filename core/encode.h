/* Writes records to the stream. No call adds more than TKP_STEP_MAX bytes. */
#ifndef TICKPROF_ENCODE_H
#define TICKPROF_ENCODE_H

#include "arena.h"

/* Begins a segment, in an empty stream. All the others need one. */
TKP_COLD void tkp_encode_header(struct tkp_arena *arena);

/* Makes `number` the current track, and describes it if this segment has not. False if that took
 * nothing. */
TKP_COLD bool tkp_encode_track(struct tkp_arena *arena, uint32_t number);

#define TKP_NO_TRACK UINT32_MAX

/* Has the track described again before its next record. */
static inline void tkp_encode_forget_track(struct tkp_arena *arena, uint32_t number)
{
    arena->cores[number].track.segment = 0;
    arena->stream.track = TKP_NO_TRACK;
}

/* Brings the track's count of dropped periods up to `total`. */
TKP_COLD void tkp_encode_dropped(struct tkp_arena *arena, uint32_t number, uint64_t total);

/* Writes one of the things that must come before the record, or gives false if none is left. */
bool tkp_encode_prelude(struct tkp_arena *arena, uint32_t number, const struct tkp_record *record);

/* A quick look: if this is true, there is no prelude. */
static inline bool tkp_follows_plainly(const struct tkp_track *track,
                                       const struct tkp_record *record)
{
    return !(record->kind | track->label_words) && tkp_record_when(record) == track->slot &&
           record->interval_ns == track->interval_ns && record->dropped == (uint32_t)track->dropped;
}

void tkp_encode_sample(struct tkp_arena *arena, struct tkp_track *track,
                       const struct tkp_record *record);

TKP_COLD void tkp_encode_end(struct tkp_stream *stream);

/* Fills the last byte, so that every record so far can leave. */
TKP_COLD void tkp_encode_pad(struct tkp_stream *stream);

#endif
