/* Measures the parts that are named, or all. The status is 1 if a target is missed.
 * docs/figures.md gives the methods. */
#include "table.h"

#define TIMED_RUNS 5

DECLARE_REGISTRY(struct part, parts);

static bool missed;

static const char *figure(double value)
{
    return isnan(value) ? "-" : text(value < 100 && value != floor(value) ? "%.2f" : "%.0f", value);
}

void row(const char *what, double ours, enum goal goal, double target, const char *peer_name,
         double peer)
{
    const bool miss = isnan(ours) || (goal == AT_MOST ? ours > target : ours < target);
    missed |= miss;
    printf("%-54s %9s %2s %-7s %-6s", what, figure(ours),
           isnan(target)     ? ""
           : goal == AT_MOST ? "<="
                             : ">=",
           figure(target), miss ? "MISSED" : "");
    if (peer_name && isnan(peer))
        printf(" %s does not run here", peer_name);
    else if (peer_name)
        printf(" %8s %5.1fx  %s", figure(peer), goal == AT_MOST ? peer / ours : ours / peer,
               peer_name);
    printf("\n");
    fflush(stdout);
}

double number_from(const char *command)
{
    const struct result result = run("%s", command);
    char *end;
    const double value = strtod(result.out, &end);
    return result.status == 0 && end != result.out ? value : NO_FIGURE;
}

double seconds_of(const char *command)
{
    double least = INFINITY;
    for (int i = 0; i < TIMED_RUNS; i++) {
        const gint64 start = g_get_monotonic_time();
        output_of("%s > /dev/null", command);
        least = MIN(least, (double)(g_get_monotonic_time() - start) / 1e6);
    }
    return least;
}

int main(int argc, char **argv)
{
    printf("%-54s %9s %-17s %8s %6s\n", "", "tickprof", "target", "peer", "ratio");
    FOR_EACH_REGISTERED (struct part, part, parts)
        if (argc == 1 || g_strv_contains((const char *const *)argv, (*part)->name))
            (*part)->measure();
    return missed;
}
