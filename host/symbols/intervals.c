#include "intervals.h"

#include <stdbool.h>

#include "compare.h"

struct interval {
    uint64_t start, end;
    void *value;
    guint outer; /* 1 + the index of the nearest earlier interval that ends later, or 0 */
};

GArray *intervals_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct interval));
}

void intervals_add(GArray *intervals, uint64_t start, uint64_t end, void *value)
{
    const struct interval interval = {start, end, value, 0};
    if (start < end)
        g_array_append_val(intervals, interval);
}

static gint by_start(gconstpointer left, gconstpointer right)
{
    const struct interval *const a = left;
    const struct interval *const b = right;
    return COMPARE(a->start, b->start);
}

/* Follows `outer` from the `count`th interval to one that reaches past `address`. */
static guint reaching_past(const GArray *intervals, guint count, uint64_t address)
{
    const struct interval *const all = (const struct interval *)intervals->data;
    while (count && all[count - 1].end <= address)
        count = all[count - 1].outer;
    return count;
}

static bool is_sorted(const GArray *intervals)
{
    const struct interval *const all = (const struct interval *)intervals->data;
    for (guint i = 1; i < intervals->len; i++)
        if (all[i - 1].start > all[i].start)
            return false;
    return true;
}

void intervals_index(GArray *intervals)
{
    if (!is_sorted(intervals))
        g_array_sort(intervals, by_start); /* which is stable */
    for (guint i = 0; i < intervals->len; i++) {
        struct interval *const interval = &g_array_index(intervals, struct interval, i);
        interval->outer = reaching_past(intervals, i, interval->end);
    }
}

void *intervals_find(const GArray *intervals, uint64_t address)
{
    const struct interval *const all = (const struct interval *)intervals->data;
    guint low = 0;
    for (guint high = intervals->len; low < high;) {
        const guint middle = low + (high - low) / 2;
        if (all[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const guint found = reaching_past(intervals, low, address);
    return found ? all[found - 1].value : NULL;
}
