#include "profile.h"

#include <inttypes.h>

#include "repair.h"
#include "runs.h"

struct builder {
    struct profile *profile;
    struct runs runs;
    const char *drain, *flush; /* the names under which a program's own calls of the drain show */
    struct stack stack;
    GHashTable *blame; /* the time in broken stacks, by the file that broke them */

    /* The last stack, root first. The next one mostly begins alike. */
    unsigned last_depth;
    struct level {
        const struct site *site;
        struct node *node;
        bool in_drain;
    } last[STACK_MAX];
};

static struct level descend(struct builder *builder, struct level level, const struct site *site)
{
    level.site = site;
    level.in_drain |= site == program_marker(builder->profile->program, MARKER_PROFILER);
    for (unsigned i = site->place_count; i-- > 0;) {
        const struct function *const function = site->places[i].function;
        level.node = tree_child(builder->profile->tree, level.node, function);
        level.in_drain |= function->name == builder->drain || function->name == builder->flush;
    }
    return level;
}

static struct level find_stack(struct builder *builder)
{
    const struct stack *const stack = &builder->stack;
    const unsigned depth = stack->depth;
    unsigned i = 0;
    while (i < MIN(depth, builder->last_depth) &&
           builder->last[i].site == stack->sites[depth - 1 - i])
        i++;
    struct level level =
        i ? builder->last[i - 1] : (struct level){.node = builder->profile->tree->root};
    for (; i < depth; i++)
        level = builder->last[i] = descend(builder, level, stack->sites[depth - 1 - i]);
    builder->last_depth = depth;
    return level;
}

static void add_hit(GArray *hits, const struct site *site, uint64_t ns)
{
    if (site->index >= hits->len)
        g_array_set_size(hits, site->index + 1);
    struct hit *const hit = &g_array_index(hits, struct hit, site->index);
    hit->site = site;
    hit->self_ns += ns;
}

static void blame(struct builder *builder, const char *file, uint64_t ns)
{
    const uint64_t total = GPOINTER_TO_SIZE(g_hash_table_lookup(builder->blame, file)) + ns;
    g_hash_table_insert(builder->blame, (gpointer)file, GSIZE_TO_POINTER(total));
    struct health *const health = &builder->profile->health;
    if (total > health->culprit_ns) {
        health->culprit = file;
        health->culprit_ns = total;
    }
}

static const struct node *add_sample(struct builder *builder, const struct record *record)
{
    struct profile *const profile = builder->profile;
    const uint32_t interval_ns = record->position->interval_ns;
    const uint64_t ns = (uint64_t)record->sample.weight * interval_ns;
    repair(profile->program, &record->sample, &builder->stack);
    const struct level leaf = find_stack(builder);
    leaf.node->self_ns += ns;
    add_hit(profile->hits, builder->stack.sites[0], ns);

    struct health *const health = &profile->health;
    if (health->sampled_ns == 0)
        health->interval_ns = interval_ns;
    if (record->sample.context == TKP_CONTEXT_UNSEEN)
        health->unseen_ns += ns;
    else
        health->stacks++;
    health->mixed_rates |= interval_ns != health->interval_ns;
    health->sampled_ns += ns;
    health->late_ns += record->sample.late ? ns : 0;
    health->backed_off_ns += record->sample.back_off ? ns : 0;
    if (record->sample.context == TKP_CONTEXT_FAULT)
        health->fault = leaf.node->parent;
    health->broken_ns += builder->stack.broken ? ns : 0;
    health->truncated_ns += builder->stack.truncated ? ns : 0;
    health->drain_ns += leaf.in_drain ? ns : 0;
    if (builder->stack.broken && builder->stack.culprit)
        blame(builder, builder->stack.culprit, ns);
    return leaf.node;
}

static void add_record(const struct record *record, void *user)
{
    struct builder *const builder = user;
    struct timeline *const timeline = builder->profile->timeline;
    if (record->kind == RECORD_HEADER && runs_see(&builder->runs, record->header))
        timeline_end_run(timeline);
    if (record->kind == RECORD_HEADER && builder->runs.attached)
        health_see_header(&builder->profile->health, record->header);
    if (builder->runs.attached && record->kind != RECORD_DAMAGE)
        timeline_add(timeline, record,
                     record->kind == RECORD_SAMPLE ? add_sample(builder, record) : NULL);
}

static bool explain_no_samples(const struct health *health, const char *name, GError **error)
{
    if (health->capture.is_ram_dump && !(health->traits & TKP_TRAIT_RECORDER))
        return FAIL(error,
                    "the arena in %s has no samples: the drain had taken them. To keep the newest, "
                    "build with RECORDER=yes, or call tkp_init_recorder().",
                    name);
    if (health->capture.damaged_packets)
        return FAIL(error,
                    "%s has no samples that can be read: %" PRIu64 " packets are damaged. %s", name,
                    health->capture.damaged_packets,
                    health->capture.looks_mangled ? CAPTURE_MANGLED
                                                  : "Check the link, and record for longer.");
    if (health->notes[TKP_NOTE_SIGPROF_TAKEN])
        return FAIL(error, "%s has no samples. %s", name, HEALTH_SIGPROF_TAKEN);
    if (health->is_linux && !health->lost_ns)
        return FAIL(error,
                    "%s has no samples. The program used too little CPU time%s: run it for longer, "
                    "or raise the rate.",
                    name,
                    health->notes[TKP_NOTE_CHILDREN] ? ", and its children ran unprofiled" : "");
    if (health->lost_ns)
        return FAIL(error, "%s has no samples: they were sent before it began. Start it earlier.",
                    name);
    if (health->unsampled)
        return FAIL(error,
                    "%s has no samples, although %" PRIu64 " fell due. Check that the timer's "
                    "interrupt is enabled and unmasked, and that its handler calls tkp_sample().",
                    name, health->unsampled);
    return FAIL(error,
                "%s has no samples. The program probably ended before the first was due: run it "
                "for longer, or raise the rate. Otherwise check that it calls tkp_start(), and "
                "that the timer's handler calls tkp_sample().",
                name);
}

static const struct node *marker_stack(struct profile *profile, enum marker marker)
{
    return tree_child(profile->tree, profile->tree->root,
                      program_marker(profile->program, marker)->places[0].function);
}

struct profile *profile_read(const char *capture, struct program *program, span_fn *visit,
                             void *user, GError **error)
{
    g_autoptr(profile_t) profile = g_new0(struct profile, 1);
    struct health *const health = &profile->health;
    profile->program = program;
    profile->tree = tree_new();
    profile->hits = g_array_new(false, true, sizeof(struct hit));
    const struct node *const dropped = marker_stack(profile, MARKER_DROPPED);
    const struct node *const lost = marker_stack(profile, MARKER_LOST);
    profile->timeline = timeline_new((struct timeline_setup){health, dropped, lost, visit, user});

    g_autofree struct builder *builder = g_new0(struct builder, 1);
    builder->profile = profile;
    builder->runs.program = program;
    builder->blame = g_hash_table_new(NULL, NULL);
    builder->drain = names_text(program_names(program), "tkp_drain");
    builder->flush = names_text(program_names(program), "tkp_flush");

    const bool read = capture_read(capture, add_record, builder, &health->capture, error);
    g_hash_table_unref(builder->blame);
    timeline_end_run(profile->timeline);
    health->unnamed_files = program_unnamed_files(program);
    health->foreign_runs = builder->runs.foreign;
    if (!runs_finish(&builder->runs, read ? error : NULL) || !read)
        return NULL;
    if (health->sampled_ns == 0 && !explain_no_samples(health, capture_name(capture), error))
        return NULL;
    return g_steal_pointer(&profile);
}

void profile_free(struct profile *profile)
{
    timeline_free(profile->timeline);
    g_array_unref(profile->hits);
    tree_free(profile->tree);
    g_free(profile);
}
