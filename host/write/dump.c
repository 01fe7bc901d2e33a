#include "dump.h"

#include <inttypes.h>

#include "profile/repair.h"
#include "profile/runs.h"
#include "read/capture.h"
#include "text.h"

struct dumper {
    FILE *out;
    struct runs runs;
    struct stack stack;
};

static void print_header(FILE *out, const struct header *header)
{
    fprintf(out, "header version=%d recording=%08x segment=%" PRIu64 " clock_hz=%u",
            TKP_FORMAT_VERSION, header->recording, header->segment, header->clock_hz);
    g_autofree char *id = hex_text(header->build_id, header->build_id_size);
    if (*id)
        fprintf(out, " build_id=%s", id);
    else
        fprintf(out, " code_crc=%08x", header->code_crc);
    fprintf(out, " anchor=0x%" PRIx64, header->anchor);
    for (unsigned i = 0; i < header->range_count; i++)
        fprintf(out, " code=0x%" PRIx64 "+0x%" PRIx64, header->ranges[i].start,
                header->ranges[i].size);
}

static void print_position(FILE *out, const char *kind, const struct record *record, uint64_t ns)
{
    fprintf(out, "%s core=%u time=%" PRIu64 ".%09" PRIu64, kind, record->position->track,
            ns / 1000000000, ns % 1000000000);
}

static void print_address(FILE *out, const char *before, uint64_t address)
{
    if (address == ADDRESS_UNKNOWN)
        fprintf(out, "%s?", before);
    else
        fprintf(out, "%s0x%" PRIx64, before, address);
}

static void print_sample(FILE *out, const struct record *record)
{
    static const char *const contexts[] = {"task", "interrupt", "profiler"};
    static const char *const ends[] = {"complete", "truncated", "broken"};
    const struct sample *const sample = &record->sample;
    const uint64_t late_ns = ticks_to_ns(record->header, sample->late);
    print_position(out, "sample", record, record_time_ns(record, 0) + late_ns);
    fprintf(out, " weight=%u late_ns=%" PRIu64 " in=%s walk=%s gap=%u", sample->weight, late_ns,
            contexts[sample->context], ends[sample->end], sample->gap);
    print_address(out, " pc=", sample->pc);
    print_address(out, " lr=", sample->lr);
    for (unsigned i = sample->depth; i-- > 0;)
        print_address(out, i + 1 == sample->depth ? " frames=" : ",", sample->frames[i]);
}

static void print_stack(FILE *out, const struct stack *stack)
{
    for (unsigned i = 0; i < stack->depth; i++) {
        const struct site *const site = stack->sites[i];
        for (unsigned j = 0; j < site->place_count; j++) {
            const struct place *const place = &site->places[j];
            g_autofree char *name = printable_text(place->function->name);
            fprintf(out, "\n    0x%08" PRIx64 " %s", site->address, name);
            if (place->file) {
                g_autofree char *file = printable_text(place->file);
                fprintf(out, " at %s:%u", file, place->line);
            }
            fputs(j + 1 < site->place_count ? " (inlined)" : "", out);
        }
    }
}

static void print_record(const struct record *record, void *user)
{
    struct dumper *const dumper = user;
    FILE *const out = dumper->out;
    if (record->kind == RECORD_HEADER && dumper->runs.program)
        runs_see(&dumper->runs, record->header);
    if (dumper->runs.foreign && !dumper->runs.matched)
        return; /* so that a wrong ELF file gives its message and nothing else */

    switch (record->kind) {
    case RECORD_HEADER:
        print_header(out, record->header);
        break;
    case RECORD_TRACK:
        print_position(out, "track", record, record_time_ns(record, 0));
        fprintf(out, " interval_ns=%u sampled=%" PRIu64 " dropped=%" PRIu64 " sampler_ns=%" PRIu64,
                record->position->interval_ns, record->totals.sampled, record->totals.dropped,
                ticks_to_ns(record->header, record->totals.cost));
        break;
    case RECORD_SAMPLE:
        print_sample(out, record);
        if (dumper->runs.attached) {
            repair(dumper->runs.program, &record->sample, &dumper->stack);
            print_stack(out, &dumper->stack);
        }
        break;
    case RECORD_DROPPED:
    case RECORD_PAUSED:
        print_position(out, record->kind == RECORD_DROPPED ? "dropped" : "paused", record,
                       record_time_ns(record, 0));
        fprintf(out, " periods=%" PRIu64, record->count);
        break;
    case RECORD_END:
        fputs("end", out);
        break;
    case RECORD_DAMAGE:
        fprintf(out, "damage packets=%" PRIu64, record->count);
        break;
    }
    fputc('\n', out);
}

bool dump_capture(FILE *out, const char *capture, struct program *program, GError **error)
{
    g_autofree struct dumper *dumper = g_new0(struct dumper, 1);
    dumper->out = out;
    dumper->runs.program = program;
    struct capture_summary summary;
    const bool read = capture_read(capture, print_record, dumper, &summary, error);
    return runs_finish(&dumper->runs, read ? error : NULL) && read;
}
