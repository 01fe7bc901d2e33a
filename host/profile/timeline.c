#include "timeline.h"

#include "selection.h"

/* Of what came before the capture began, so much is drawn. It could be hours. */
#define MISSED_DRAWN_NS 1000000000U

/* A core or a thread. */
struct row {
    struct track *track;
    int core;
    uint64_t drawn_until_ns; /* on the target's clock */
};

/* A track of the stream. On Linux, one thread after another has it. */
struct lane {
    struct row *row; /* NULL until it is described */
    uint32_t interval_ns;
    struct totals seen;
    uint64_t described_at;     /* seen.sampled at the last description */
    uint64_t dropped_until_ns; /* a gap that is not drawn yet, since a sample may cut it short */
};

struct timeline {
    struct profile *profile;
    struct health *health;
    const struct listener *listener;
    uint64_t origin_ns;                       /* of the first sample, plus 1 */
    GHashTable *rows_by_id;                   /* of this run */
    struct lane lanes[TKP_FORMAT_MAX_TRACKS]; /* likewise */
    bool in_run, finished;
    bool placed;       /* this run has been given its offset */
    uint64_t shift_ns; /* which is this */
    uint64_t end_ns;   /* of all spans so far */
};

struct timeline *timeline_new(struct profile *profile, const struct listener *listener)
{
    struct timeline *const timeline = g_new0(struct timeline, 1);
    timeline->profile = profile;
    timeline->health = &profile->health;
    timeline->listener = listener;
    timeline->rows_by_id = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    g_hash_table_unref(timeline->rows_by_id);
    g_free(timeline);
}

static bool selects(struct timeline *timeline, const struct tags *tags, uint64_t start_ns,
                    uint64_t end_ns)
{
    if (!timeline->placed && start_ns < timeline->end_ns)
        timeline->shift_ns = timeline->end_ns - start_ns;
    timeline->placed = true;
    timeline->end_ns = MAX(timeline->end_ns, end_ns + timeline->shift_ns);
    if (!timeline->origin_ns)
        timeline->origin_ns = start_ns + 1;
    const int64_t time = (int64_t)(start_ns + timeline->shift_ns + 1 - timeline->origin_ns);
    return selection_takes_tags(tags, true) && selection_takes_time(time, time);
}

static void draw(struct timeline *timeline, struct lane *lane, struct stretch stretch)
{
    stretch.start_ns = MAX(stretch.start_ns, lane->row->drawn_until_ns);
    stretch.end_ns = lane->row->drawn_until_ns = MAX(stretch.end_ns, stretch.start_ns);
    stretch.start_ns += timeline->shift_ns;
    stretch.end_ns += timeline->shift_ns;
    if (timeline->listener)
        timeline->listener->stretch(&stretch, timeline->listener->user);
}

static void draw_gap(struct timeline *timeline, struct lane *lane, uint64_t start_ns,
                     uint64_t end_ns, enum marker marker)
{
    struct profile *const profile = timeline->profile;
    const struct tags tags = {lane->row->track, lane->row->core, STATE_TASK, NULL};
    start_ns = MAX(start_ns, lane->row->drawn_until_ns);
    if (selects(timeline, &tags, start_ns, end_ns))
        draw(timeline, lane,
             (struct stretch){
                 tags, start_ns, end_ns,
                 profile_path(profile, profile->root, program_marker(profile->program, marker))});
}

static void draw_dropped(struct timeline *timeline, struct lane *lane, uint64_t latest_ns)
{
    const uint64_t end_ns = MIN(lane->dropped_until_ns, latest_ns);
    if (end_ns > lane->row->drawn_until_ns && lane->row->drawn_until_ns)
        draw_gap(timeline, lane, 0, end_ns, MARKER_DROPPED);
    lane->dropped_until_ns = 0;
}

void timeline_end_run(struct timeline *timeline)
{
    if (!timeline->in_run)
        return;
    for (size_t i = 0; i < TKP_FORMAT_MAX_TRACKS; i++)
        if (timeline->lanes[i].row)
            draw_dropped(timeline, &timeline->lanes[i], UINT64_MAX);
    memset(timeline->lanes, 0, sizeof timeline->lanes);
    g_hash_table_remove_all(timeline->rows_by_id);
    timeline->health->unfinished_runs += !timeline->finished;
    timeline->in_run = false;
    timeline->placed = false;
    timeline->shift_ns = 0;
}

/* A thread keeps its row, and has the last name that it gave. */
static struct row *find_row(struct timeline *timeline, const struct record *record)
{
    const struct position *const at = record->position;
    const unsigned id = record->header->is_linux ? at->tid : at->track;
    struct row *row = g_hash_table_lookup(timeline->rows_by_id, GUINT_TO_POINTER(id));
    if (!row) {
        row = g_new0(struct row, 1);
        row->track = profile_track(timeline->profile, NULL, NULL);
        row->core = record->header->is_linux ? NO_CORE : (int)id;
        g_hash_table_insert(timeline->rows_by_id, GUINT_TO_POINTER(id), row);
    }

    g_autofree char *kind = g_utf8_make_valid(record->header->is_linux ? at->name : "core", -1);
    const unsigned run = timeline->health->runs;
    g_free(row->track->name);
    row->track->name = run == 1 ? g_strdup_printf("%s %u", kind, id)
                                : g_strdup_printf("%s %u, run %u", kind, id, run);
    g_free(row->track->task);
    row->track->task = record->header->is_linux ? g_strdup(kind) : NULL;
    return row;
}

static void count_dropped(struct timeline *timeline, struct lane *lane, uint64_t periods)
{
    lane->seen.dropped += periods;
    timeline->health->dropped_ns += periods * lane->interval_ns;
    if (lane->interval_ns == 0)
        timeline->health->unsampled += periods;
}

static uint64_t excess(uint64_t total, uint64_t seen)
{
    return total > seen ? total - seen : 0;
}

/* The target's totals tell exactly what never arrived. */
static void reconcile(struct timeline *timeline, const struct record *record)
{
    struct health *const health = timeline->health;
    const struct position *const at = record->position;
    struct lane *const lane = &timeline->lanes[at->track];
    const bool is_new = !lane->row;
    struct row *const row = find_row(timeline, record);
    if (!is_new && lane->row != row)
        draw_dropped(timeline, lane, UINT64_MAX);
    lane->row = row;
    if (lane->interval_ns == 0)
        lane->interval_ns = at->interval_ns;

    const uint64_t lost = excess(record->totals.sampled, lane->seen.sampled);
    const uint64_t dropped = excess(record->totals.dropped, lane->seen.dropped);
    const uint64_t gap_ns = (lost + dropped) * lane->interval_ns;
    health->lost_ns += lost * lane->interval_ns;
    health->missed_ns += is_new ? gap_ns : 0;
    count_dropped(timeline, lane, dropped);
    lane->seen.sampled += lost;

    health->handler_ns += ticks_to_ns(record->header, excess(record->totals.cost, lane->seen.cost));
    health->handler_among_ns += (lane->seen.sampled - lane->described_at) * lane->interval_ns;
    lane->seen.cost = record->totals.cost;
    lane->described_at = lane->seen.sampled;

    if (gap_ns) {
        const uint64_t now_ns = record_time_ns(record, 0);
        draw_dropped(timeline, lane, now_ns);
        draw_gap(timeline, lane, is_new ? excess(now_ns, MIN(gap_ns, MISSED_DRAWN_NS)) : 0, now_ns,
                 MARKER_LOST);
    }
    lane->interval_ns = at->interval_ns;
}

const struct track *timeline_track(struct timeline *timeline, const struct record *record)
{
    return timeline->lanes[record->position->track].row->track;
}

bool timeline_selects(struct timeline *timeline, const struct record *record,
                      const struct tags *tags)
{
    return (!timeline->listener && !selection_text()) ||
           selects(timeline, tags, record_time_ns(record, 0),
                   record_time_ns(record, record->sample.weight));
}

/* A sample lasts from the first deadline that it stands for to the first that it does not. */
void timeline_draw(struct timeline *timeline, const struct record *record, const struct tags *tags,
                   const struct path *stack)
{
    if (!timeline->listener)
        return;
    struct lane *const lane = &timeline->lanes[record->position->track];
    const uint64_t start_ns = record_time_ns(record, 0);
    draw_dropped(timeline, lane, start_ns);
    draw(timeline, lane,
         (struct stretch){*tags, start_ns, record_time_ns(record, record->sample.weight), stack});
}

void timeline_add(struct timeline *timeline, const struct record *record)
{
    timeline->health->runs += !timeline->in_run;
    timeline->in_run = true;
    timeline->finished = record->kind == RECORD_END;

    if (record->kind == RECORD_TRACK) {
        reconcile(timeline, record);
    } else if (record->kind == RECORD_SAMPLE) {
        timeline->lanes[record->position->track].seen.sampled += record->sample.weight;
    } else if (record->kind == RECORD_DROPPED) {
        struct lane *const lane = &timeline->lanes[record->position->track];
        count_dropped(timeline, lane, record->count);
        lane->dropped_until_ns = record_time_ns(record, record->count);
    }
}
