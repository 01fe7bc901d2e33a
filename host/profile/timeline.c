#include "timeline.h"

/* Of what came before the capture began, so much is drawn. It could be hours. */
#define MISSED_DRAWN_NS 1000000000U

/* A core or a thread. */
struct row {
    struct track track;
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
    struct timeline_setup setup;
    GPtrArray *rows;
    GHashTable *rows_by_id;                   /* of this run */
    struct lane lanes[TKP_FORMAT_MAX_TRACKS]; /* likewise */
    bool in_run, finished;
    bool placed;       /* this run has been given its offset */
    uint64_t shift_ns; /* which is this */
    uint64_t end_ns;   /* of all spans so far */
};

static void free_row(gpointer data)
{
    struct row *const row = data;
    g_free(row->track.name);
    g_free(row);
}

struct timeline *timeline_new(struct timeline_setup setup)
{
    struct timeline *const timeline = g_new0(struct timeline, 1);
    timeline->setup = setup;
    timeline->rows = g_ptr_array_new_with_free_func(free_row);
    timeline->rows_by_id = g_hash_table_new(NULL, NULL);
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    g_hash_table_unref(timeline->rows_by_id);
    g_ptr_array_unref(timeline->rows);
    g_free(timeline);
}

GPtrArray *timeline_tracks(const struct timeline *timeline)
{
    GPtrArray *const tracks = g_ptr_array_new();
    for (guint i = 0; i < timeline->rows->len; i++) {
        struct row *const row = timeline->rows->pdata[i];
        if (row->track.sampled_ns)
            g_ptr_array_add(tracks, &row->track);
    }
    return tracks;
}

static void draw(struct timeline *timeline, struct lane *lane, uint64_t start_ns, uint64_t end_ns,
                 const struct node *stack)
{
    if (!timeline->placed && start_ns < timeline->end_ns)
        timeline->shift_ns = timeline->end_ns - start_ns;
    timeline->placed = true;

    start_ns = MAX(start_ns, lane->row->drawn_until_ns);
    end_ns = MAX(end_ns, start_ns);
    lane->row->drawn_until_ns = end_ns;
    const struct span span = {&lane->row->track, start_ns + timeline->shift_ns,
                              end_ns + timeline->shift_ns, stack};
    timeline->end_ns = MAX(timeline->end_ns, span.end_ns);
    if (timeline->setup.visit)
        timeline->setup.visit(&span, timeline->setup.user);
}

static void draw_dropped(struct timeline *timeline, struct lane *lane, uint64_t latest_ns)
{
    const uint64_t end_ns = MIN(lane->dropped_until_ns, latest_ns);
    if (end_ns > lane->row->drawn_until_ns && lane->row->drawn_until_ns)
        draw(timeline, lane, lane->row->drawn_until_ns, end_ns, timeline->setup.dropped);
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
    timeline->setup.health->unfinished_runs += !timeline->finished;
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
        row->track.index = timeline->rows->len;
        g_ptr_array_add(timeline->rows, row);
        g_hash_table_insert(timeline->rows_by_id, GUINT_TO_POINTER(id), row);
    }

    g_autofree char *kind = g_utf8_make_valid(record->header->is_linux ? at->name : "core", -1);
    const unsigned run = timeline->setup.health->runs;
    g_free(row->track.name);
    row->track.name = run == 1 ? g_strdup_printf("%s %u", kind, id)
                               : g_strdup_printf("%s %u, run %u", kind, id, run);
    return row;
}

static void count_dropped(struct timeline *timeline, struct lane *lane, uint64_t periods)
{
    lane->seen.dropped += periods;
    timeline->setup.health->dropped_ns += periods * lane->interval_ns;
    if (lane->interval_ns == 0)
        timeline->setup.health->unsampled += periods;
}

static uint64_t excess(uint64_t total, uint64_t seen)
{
    return total > seen ? total - seen : 0;
}

/* The target's totals tell exactly what never arrived. */
static void reconcile(struct timeline *timeline, const struct record *record)
{
    struct health *const health = timeline->setup.health;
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
        draw(timeline, lane, is_new ? excess(now_ns, MIN(gap_ns, MISSED_DRAWN_NS)) : 0, now_ns,
             timeline->setup.lost);
    }
    lane->interval_ns = at->interval_ns;
}

/* A sample lasts from the first deadline that it stands for to the first that it does not. */
static void add_sample(struct timeline *timeline, struct lane *lane, const struct record *record,
                       const struct node *stack)
{
    lane->seen.sampled += record->sample.weight;
    lane->row->track.sampled_ns += (uint64_t)record->sample.weight * lane->interval_ns;
    if (!timeline->setup.visit)
        return;
    const uint64_t start_ns = record_time_ns(record, 0);
    draw_dropped(timeline, lane, start_ns);
    draw(timeline, lane, start_ns, record_time_ns(record, record->sample.weight), stack);
}

void timeline_add(struct timeline *timeline, const struct record *record, const struct node *stack)
{
    timeline->setup.health->runs += !timeline->in_run;
    timeline->in_run = true;
    timeline->finished = record->kind == RECORD_END;

    if (record->kind == RECORD_TRACK) {
        reconcile(timeline, record);
    } else if (record->kind == RECORD_SAMPLE) {
        add_sample(timeline, &timeline->lanes[record->position->track], record, stack);
    } else if (record->kind == RECORD_DROPPED) {
        struct lane *const lane = &timeline->lanes[record->position->track];
        count_dropped(timeline, lane, record->count);
        lane->dropped_until_ns = record_time_ns(record, record->count);
    }
}
