/* Writes labels, names, events and counts to the stream, for the current track. */
#ifndef TICKPROF_ENCODE_CONTEXT_H
#define TICKPROF_ENCODE_CONTEXT_H

#include "arena.h"

/* Writes a name or the labels that the record needs, or gives false if the stream has all. */
bool tkp_encode_context(struct tkp_arena *arena, struct tkp_track *track,
                        const struct tkp_record *record);

/* An event or a call. */
void tkp_encode_event(struct tkp_arena *arena, struct tkp_track *track,
                      const struct tkp_record *record);

TKP_COLD void tkp_encode_name(struct tkp_stream *stream, tkp_address name, uint32_t serial,
                              const char *text, uint32_t most);

/* Nothing, if all are 0. */
TKP_COLD void tkp_encode_counts(struct tkp_stream *stream, const struct tkp_core *core);

#endif
