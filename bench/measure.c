#include "measure.h"

#include <sys/resource.h>

#define RUNS_MOST 5
#define RUNS_LEAST 2
#define ENOUGH_S 3

double number_from(const char *command)
{
    const struct result result = run("%s", command);
    char *end;
    const double value = strtod(result.out, &end);
    return result.status == 0 && end != result.out ? value : NO_FIGURE;
}

static double children_s(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

double seconds_of(const char *command)
{
    const double first_s = children_s();
    double least = INFINITY;
    for (int i = 0; i < RUNS_LEAST || (i < RUNS_MOST && children_s() - first_s < ENOUGH_S); i++) {
        const double before_s = children_s();
        const struct result result = run("%s > /dev/null", command);
        if (result.status != 0) {
            fprintf(stderr, "status %d from: %s\n%s", result.status, command, result.err);
            return NO_FIGURE;
        }
        least = fmin(least, children_s() - before_s);
    }
    return least;
}

/* Not by wait4() here, since a child's peak starts from its parent's. */
double peak_mib_of(const char *command)
{
    return number_from(text("command time -f %%M %s 2>&1 > /dev/null | tail -n 1", command)) / 1024;
}

const char *files_of(const char *run)
{
    return text("%s --elf %s", built("bench/%s/capture.tkp", run),
                built("bench/%s/firmware.elf", run));
}

double instructions_in(const char *run)
{
    return number_from(
        text("grep -aoP 'instructions \\K\\d+' %s", built("bench/%s/capture.tkp", run)));
}
