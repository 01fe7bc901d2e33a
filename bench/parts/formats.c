/* Each format on a million samples, beside the report, which does little but read them. */
#include <sys/resource.h>
#include <sys/wait.h>

#include "table.h"

static const char *lengthened(unsigned millions)
{
    const char *const path = scratch(text("%u.tkp", millions));
    output_of("%s %s %u 4 > %s", built("tests/bin/lengthen"), built("demo/capture.tkp"),
              250 * millions, path);
    return text("%s --elf %s", path, built("demo/firmware.elf"));
}

/* A child's peak counts this program's too, which is far smaller. */
static double peak_kib(const char *files)
{
    const char *const line =
        text("exec %s convert %s > /dev/null 2>&1", built("bin/tickprof"), files);
    GPid child;
    int status;
    struct rusage usage;
    return g_spawn_async(NULL, (char *[]){"/bin/sh", "-c", (char *)line, NULL}, NULL,
                         G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &child, NULL) &&
                   wait4(child, &status, 0, &usage) == child && status == 0
               ? (double)usage.ru_maxrss
               : NO_FIGURE;
}

static void measure(void)
{
    static const struct {
        const char *name, *command;
        double most; /* times the report's time */
    } outputs[] = {
        {"pprof", "convert --format pprof", 1.25},
        {"html", "convert --format html", 1.25},
        {"annotate", "annotate duk__js_execute_bytecode_inner", 1.25},
        {"firefox", "convert --format firefox", 2.5},
        {"trace", "convert", 2.5},
    };
    const char *const million = lengthened(1);
    const double report = seconds_of(text("tickprof report %s", million));
    heading("A million samples of the demo's stacks, on four cores");
    row("  Samples a second to the report", 1e6 / report, AT_LEAST, NO_FIGURE, NULL, 0);
    for (size_t i = 0; i < COUNT(outputs); i++) {
        g_auto(GStrv) words = g_strsplit(outputs[i].command, " ", 2);
        row(text("  Time to %s, over the report's", outputs[i].name),
            seconds_of(text("tickprof %s %s %s", words[0], million, words[1] ? words[1] : "")) /
                report,
            AT_MOST, outputs[i].most, NULL, 0);
    }
    row("  Memory to trace, at 10 million over that at 1",
        peak_kib(lengthened(10)) / peak_kib(million), AT_MOST, 1.1, NULL, 0);
}

static const struct part formats = {"formats", measure};
REGISTER(parts, formats);
