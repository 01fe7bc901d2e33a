#include "timeline.h"

#include "selection.h"
#include "sequence.h"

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
    uint32_t counts[TKP_COUNT_KINDS];
    uint64_t event_ns;         /* of its last event, as shown */
    uint64_t damage_seen;      /* timeline.damage at its last event */
    uint64_t described_at;     /* seen.sampled at the last description */
    uint64_t dropped_until_ns; /* a gap that is not drawn yet, since a sample may cut it short */
};

struct timeline {
    struct profile *profile;
    struct health *health;
    const struct listener *listener;
    struct sequence *sequence;
    GHashTable *tasks;     /* tracks of this run, by their names' addresses and serials */
    GHashTable *namesakes; /* how many of those have each text */
    uint64_t damage;       /* how often packets were missing, in this run */
    uint64_t damage_at_event;
    uint64_t sample_start_ns, sample_end_ns;  /* of the last that was judged */
    GHashTable *rows_by_id;                   /* of this run */
    struct lane lanes[TKP_FORMAT_MAX_TRACKS]; /* likewise */
    bool in_run, finished;
    bool placed;       /* this run has been given its offset */
    uint64_t shift_ns; /* which is this */
    uint64_t end_ns;   /* of all spans so far */
};

/* GLib's own would keep only the address, which one task after another may have. */
static guint hash_task(gconstpointer key)
{
    return (guint)(GPOINTER_TO_SIZE(key) * 0x9e3779b97f4a7c15U >> 32);
}

struct timeline *timeline_new(struct profile *profile, const struct listener *listener)
{
    struct timeline *const timeline = g_new0(struct timeline, 1);
    timeline->profile = profile;
    timeline->health = &profile->health;
    timeline->listener = listener;
    timeline->rows_by_id = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    timeline->sequence = sequence_new(profile, listener);
    timeline->tasks = g_hash_table_new(hash_task, NULL);
    timeline->namesakes = g_hash_table_new(NULL, NULL);
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    g_hash_table_unref(timeline->rows_by_id);
    g_hash_table_unref(timeline->tasks);
    g_hash_table_unref(timeline->namesakes);
    sequence_free(timeline->sequence);
    g_free(timeline);
}

/* The start of the slot that lies `periods` after the record's. */
static uint64_t slot_time_ns(const struct record *record, uint64_t periods)
{
    const struct position *const at = record->position;
    return ticks_to_ns(record->header, (at->slot + periods) * at->schedule.period);
}

/* The time as it is shown. */
static uint64_t place(struct timeline *timeline, uint64_t ns)
{
    if (!timeline->placed && ns < timeline->end_ns)
        timeline->shift_ns = timeline->end_ns - ns;
    timeline->placed = true;
    timeline->end_ns = MAX(timeline->end_ns, ns + timeline->shift_ns);
    return ns + timeline->shift_ns;
}

/* A stretch is in a range of time if it starts there. */
static bool selects(struct timeline *timeline, struct lane *lane, const struct tags *tags,
                    uint64_t start_ns, uint64_t end_ns)
{
    const uint64_t shown_ns = place(timeline, start_ns);
    place(timeline, end_ns);
    lane->row->drawn_until_ns = MAX(lane->row->drawn_until_ns, end_ns);
    return sequence_selects_time(timeline->sequence, shown_ns, shown_ns) &&
           selection_takes_tags(tags, true);
}

static void draw(struct timeline *timeline, struct stretch stretch)
{
    stretch.start_ns += timeline->shift_ns;
    stretch.end_ns += timeline->shift_ns;
    sequence_add_stretch(timeline->sequence, &stretch);
}

static void draw_gap(struct timeline *timeline, struct lane *lane, uint64_t start_ns,
                     uint64_t end_ns, enum marker marker)
{
    struct profile *const profile = timeline->profile;
    const struct tags tags = {lane->row->track, lane->row->core, STATE_TASK, NULL};
    start_ns = MAX(start_ns, lane->row->drawn_until_ns);
    if (selects(timeline, lane, &tags, start_ns, end_ns))
        draw(timeline, (struct stretch){tags, start_ns, end_ns,
                                        profile_path(profile, profile->root,
                                                     program_marker(profile->program, marker))});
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
    if (timeline->damage != timeline->damage_at_event)
        sequence_add_gap(timeline->sequence, timeline->end_ns);
    sequence_end_run(timeline->sequence);
    g_hash_table_remove_all(timeline->rows_by_id);
    g_hash_table_remove_all(timeline->tasks);
    g_hash_table_remove_all(timeline->namesakes);
    timeline->damage = timeline->damage_at_event = 0;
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
        const uint64_t now_ns = slot_time_ns(record, 0);
        draw_dropped(timeline, lane, now_ns);
        draw_gap(timeline, lane, is_new ? excess(now_ns, MIN(gap_ns, MISSED_DRAWN_NS)) : 0, now_ns,
                 MARKER_LOST);
        sequence_add_doubt(timeline->sequence,
                           excess(now_ns, gap_ns + lane->interval_ns) + timeline->shift_ns,
                           now_ns + lane->interval_ns + timeline->shift_ns);
    }
    lane->interval_ns = at->interval_ns;
}

static const struct track *find_task(struct timeline *timeline, const struct name *task,
                                     const char *text)
{
    void *const key = GSIZE_TO_POINTER((uint64_t)task->serial << 32 | task->address);
    struct track *track = g_hash_table_lookup(timeline->tasks, key);
    if (track)
        return track;
    const unsigned nth = GPOINTER_TO_UINT(g_hash_table_lookup(timeline->namesakes, text)) + 1;
    g_hash_table_insert(timeline->namesakes, (gpointer)text, GUINT_TO_POINTER(nth));
    g_autoptr(GString) name = g_string_new(text);
    if (nth > 1)
        g_string_append_printf(name, " #%u", nth);
    if (timeline->health->runs > 1)
        g_string_append_printf(name, ", run %u", timeline->health->runs);
    g_hash_table_insert(timeline->tasks, key,
                        track = profile_track(timeline->profile, name->str, text));
    sequence_expect_disorder(timeline->sequence);
    return track;
}

struct tags timeline_tags(struct timeline *timeline, const struct record *record,
                          const struct name *task, const char *text)
{
    const struct row *const row = timeline->lanes[record->position->track].row;
    return (struct tags){task ? find_task(timeline, task, text) : row->track, row->core, STATE_TASK,
                         NULL};
}

/* A sample lasts for all its slots, so that a viewer adds up to what the report does. */
bool timeline_selects(struct timeline *timeline, const struct record *record,
                      const struct tags *tags)
{
    if (!timeline->listener && !selection_text())
        return true;
    struct lane *const lane = &timeline->lanes[record->position->track];
    timeline->sample_start_ns = slot_time_ns(record, 0);
    timeline->sample_end_ns = slot_time_ns(record, record->sample.weight);
    draw_dropped(timeline, lane, timeline->sample_start_ns);
    return selects(timeline, lane, tags, timeline->sample_start_ns, timeline->sample_end_ns);
}

void timeline_draw(struct timeline *timeline, const struct tags *tags, const struct path *stack)
{
    draw(timeline,
         (struct stretch){*tags, timeline->sample_start_ns, timeline->sample_end_ns, stack});
}

void timeline_add_event(struct timeline *timeline, const struct record *record, struct event event)
{
    struct lane *const lane = &timeline->lanes[record->position->track];
    event.start_ns = event.end_ns = place(timeline, ticks_to_ns(record->header, record->time));
    sequence_selects_time(timeline->sequence, event.start_ns, event.end_ns);
    sequence_expect_disorder(timeline->sequence);
    const bool follows_drop = record->kind == RECORD_EVENT && record->mark.follows_gap;
    if (follows_drop)
        sequence_add_doubt(timeline->sequence, lane->event_ns, event.start_ns);
    if (follows_drop || lane->damage_seen != timeline->damage)
        sequence_add_gap(timeline->sequence, event.start_ns);
    lane->event_ns = event.start_ns;
    lane->damage_seen = timeline->damage_at_event = timeline->damage;
    sequence_add_event(timeline->sequence, &event);
}

/* The target's counts have 32 bits, and wrap. */
static void count(struct timeline *timeline, const struct record *record)
{
    uint32_t *const seen = &timeline->lanes[record->position->track].counts[record->counted];
    timeline->health->counts[record->counted] += (uint32_t)record->count - *seen;
    *seen = (uint32_t)record->count;
}

void timeline_add(struct timeline *timeline, const struct record *record)
{
    if (record->kind == RECORD_DAMAGE) {
        timeline->damage++;
        return;
    }
    timeline->health->runs += !timeline->in_run;
    timeline->in_run = true;
    timeline->finished = record->kind == RECORD_END;

    if (record->kind == RECORD_TRACK) {
        reconcile(timeline, record);
    } else if (record->kind == RECORD_SAMPLE) {
        timeline->lanes[record->position->track].seen.sampled += record->sample.weight;
    } else if (record->kind == RECORD_COUNT) {
        count(timeline, record);
    } else if (record->kind == RECORD_DROPPED) {
        struct lane *const lane = &timeline->lanes[record->position->track];
        count_dropped(timeline, lane, record->count);
        lane->dropped_until_ns = slot_time_ns(record, record->count);
    }
}
