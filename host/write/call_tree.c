#include "call_tree.h"

#include <inttypes.h>
#include <math.h>

#include "colour.h"
#include "profile/calls.h"
#include "rows.h"

#define NAME_COLUMNS 56

double call_tree_least_percent;

static GArray *outline(const struct profile *profile)
{
    const double least_ns = call_tree_least_percent * (double)profile->health.sampled_ns / 100;
    return calls_outline(profile->tree, (uint64_t)ceil(least_ns));
}

static bool write_text(FILE *out, const struct profile *profile, void *state, GError **error)
{
    (void)error;
    (void)state;
    const struct health *const health = &profile->health;
    g_autoptr(GArray) branches = outline(profile);
    g_autoptr(GString) guides = g_string_new(NULL);
    uint64_t shown_ns = 0;
    colour_printf(out, COLOUR_HEADING, "  Self   Total  Call tree");
    fputc('\n', out);
    for (guint i = 0; i < branches->len; i++) {
        const struct branch *const branch = &g_array_index(branches, struct branch, i);
        const int indent = 2 * ((int)branch->node->depth - 1);
        while ((int)guides->len < indent)
            g_string_append(guides, ": ");
        row_share(out, health, branch->node->self_ns, true);
        row_share(out, health, branch->total_ns, false);
        colour_printf(out, COLOUR_FAINT, "%.*s", indent, guides->str);
        row_function(out, branch->node->function, NAME_COLUMNS - indent);
        fputc('\n', out);
        shown_ns += branch->node->self_ns;
    }
    if (shown_ns < health->sampled_ns) {
        row_share(out, health, health->sampled_ns - shown_ns, false);
        fprintf(out, "%8sin branches under %g%%, which --min 0 shows\n", "",
                call_tree_least_percent);
    }
    return true;
}

/* The nodes are a list, since JSON parsers refuse nesting as deep as a stack can be. */
static bool write_json(FILE *out, const struct profile *profile, void *state, GError **error)
{
    (void)error;
    (void)state;
    const struct health *const health = &profile->health;
    g_autoptr(GArray) branches = outline(profile);
    g_autofree guint *rows = g_new(guint, profile->tree->nodes->len);
    fprintf(out, "{\n  \"samples\": %" PRIu64 ",\n  \"tree\": [",
            health_periods(health, health->sampled_ns));
    for (guint i = 0; i < branches->len; i++) {
        const struct branch *const branch = &g_array_index(branches, struct branch, i);
        const struct node *const node = branch->node;
        rows[node->index] = i;
        json_auto_t *row = row_json(health, node->function, branch->total_ns);
        json_object_set_new(row, "self", row_periods(health, node->self_ns));
        json_object_set_new(row, "depth", json_integer(node->depth - 1));
        json_object_set_new(
            row, "parent", node->depth > 1 ? json_integer(rows[node->parent->index]) : json_null());
        fputs(i ? ",\n    " : "\n    ", out);
        json_dumpf(row, out, 0);
    }
    fputs("\n  ]\n}\n", out);
    return true;
}

const struct writer call_tree_writer = {.name = "tree", .finish = write_text};
const struct writer call_tree_json_writer = {.name = "tree", .finish = write_json};
