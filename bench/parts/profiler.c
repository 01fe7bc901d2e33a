#include "handler_cost.h"
#include "table.h"
#include "tickprof/tickprof.h"

static double instructions_in(const char *name)
{
    return strtod(output_of("grep -ao 'instructions [0-9]*' %s | cut -d' ' -f2",
                            built("bench/%s/capture.tkp", name)),
                  NULL);
}

static const char *files_of(const char *name)
{
    return text("%s --elf %s", built("bench/%s/capture.tkp", name),
                built("bench/%s/firmware.elf", name));
}

/* ---- Peers, on this machine's own CPU -------------------------------------------------------- */

static double handler_instructions(const char *profiler)
{
    return number_from(text("TCMALLOC_STACKTRACE_METHOD=generic_fp valgrind --tool=callgrind "
                            "--callgrind-out-file=/dev/null --toggle-collect=counted %s 2>&1 | "
                            "sed -n 's/.*Collected : //p'",
                            built("bench/handler_%s", profiler))) /
           HANDLER_CALLS;
}

/* Returns the number of samples. */
static double perf_record(const char *data, const char *options)
{
    return number_from(text("perf record -q -N -g %s -e cpu-clock:u -o %s %s > /dev/null && "
                            "perf script -i %s -F tid | wc -l",
                            options, data, built("bench/duktape"), data));
}

static double perf_bytes(void)
{
    const char *const data = scratch("compressed.data");
    const double samples = perf_record(data, "-z -F 1000");
    return number_from(
               text("perf report -i %s --header-only | sed -n 's/^# data size *: //p'", data)) /
           samples;
}

static double perf_script_rate(void)
{
    const char *const data = scratch("dense.data");
    const double samples = perf_record(data, "-F 25000");
    return isnan(samples) ? NO_FIGURE
                          : samples / seconds_of(text("perf script --no-inline -i %s", data));
}

/* ---- tickprof -------------------------------------------------------------------------------- */

static void measure_target(double gperftools, double perf)
{
    row("Instructions in tkp_sample, depth 16",
        number_from(
            text("grep -a '^cost sample ' %s | cut -d' ' -f4", built("bench/costs/capture.tkp"))),
        AT_MOST, 330, "gperftools, generic_fp", gperftools);

    const char *const links[] = {"binary", "text"};
    for (size_t i = 0; i < COUNT(links); i++) {
        const json_t *const report = report_of(files_of(links[i]));
        const double samples = number(report, "samples");
        row(text("Bytes a sample, %s", links[i]), number(report, "wire_bytes") / samples, AT_MOST,
            i == 0 ? 7 : NO_FIGURE, "perf record -g -z", perf);
        row(text("Instructions a sample, end to end, %s", links[i]),
            (instructions_in(links[i]) - instructions_in("unprofiled")) / samples, AT_MOST, 2500,
            NULL, 0);
    }

    const char *const size = text(CROSS "size -t %s | tail -1", built("lib/aarch64/libtickprof.a"));
    row("Runtime code and constants that the demo links, bytes",
        number_from(text(CROSS "size %s | grep -wF \"$(grep -oP 'libtickprof.a\\(\\K[^)]+' %s)\" | "
                               "awk '{ sum += $1 } END { print sum }'",
                         built("lib/aarch64/libtickprof.a"), built("bench/binary.map"))),
        AT_MOST, 8192, NULL, 0);
    row("The same with every feature", number_from(size), AT_MOST, NO_FIGURE, NULL, 0);
    const double statics = number_from(text("%s | awk '{ print $2 + $3 }'", size));
    /* No function is recursive, so no chain of calls takes more than all their frames together. */
    const double stack = number_from(text("cat %s | awk '{ sum += $(NF - 1) } END { print sum }'",
                                          built("obj/aarch64/{core,arch/*}/*.su")));
    row("RAM for the above: arena, packet, statics and stack",
        BENCH_ARENA + TKP_DRAIN_BEST + statics + stack, AT_MOST, 16384, NULL, 0);
    const json_t *const report = report_of(files_of("binary"));
    row("Samples dropped or backed off in that RAM",
        number(report, "dropped") + number(report, "backed_off"), AT_MOST, 0, NULL, 0);
}

struct native_run {
    double cpu_s;
    double peak_kib;
};

/* The workload tells its own CPU time and peak memory. */
static struct native_run run_native(const char *before)
{
    char *end;
    const char *const output = output_of("%s %s | tail -n 1", before, built("bench/duktape"));
    const double cpu_s = strtod(output, &end);
    return (struct native_run){cpu_s, strtod(end, NULL)};
}

static double error_percent(double reported_s, struct native_run run)
{
    return 100 * fabs(reported_s - run.cpu_s) / run.cpu_s;
}

static void measure_linux(double gperftools, double perf)
{
    const char *const capture = scratch("native.tkp");
    const char *const profile = scratch("native.prof");
    const struct native_run alone = run_native("");
    const struct native_run ours = run_native(text("tickprof record -o %s --", capture));
    const struct native_run theirs = run_native(
        text("CPUPROFILE=%s CPUPROFILE_FREQUENCY=1000 LD_PRELOAD=libprofiler.so.0 2>%s.log",
             profile, profile));
    const double their_samples = number_from(text("sed -n 's|.*bytes = ||p' %s.log", profile));
    const json_t *const report = report_of(capture);
    const double samples = number(report, "samples");

    printf("On Linux, on this machine:\n");
    row("  Instructions in the signal handler, depth 16", handler_instructions("tickprof"), AT_MOST,
        floor(gperftools / 2), "gperftools, generic_fp", gperftools);
    row("  Bytes a sample", number(report, "wire_bytes") / samples, AT_MOST, perf / 2,
        "perf record -g -z", perf);
    row("  Memory added, KiB", ours.peak_kib - alone.peak_kib, AT_MOST, 976, "gperftools",
        theirs.peak_kib - alone.peak_kib);
    row("  Error in the CPU time reported, percent", error_percent(number(report, "seconds"), ours),
        AT_MOST, 2, "gperftools", error_percent(their_samples / 1000, theirs));
    row("  Samples that reach main, percent", share_of(report, "main", "total"), AT_LEAST, 95, NULL,
        0);
    row("  Samples with no frame missing, percent",
        100 - 100 * number(report, "broken_stacks") / samples, AT_LEAST, NO_FIGURE, NULL, 0);
}

static void measure_conversion(const char *what, const char *files, double perf)
{
    const double samples = number(report_of(files), "samples");
    printf("%s, %.0f samples:\n", what, samples);
    row("  Samples a second to folded stacks, with inlines",
        samples / seconds_of(text("tickprof convert --format folded %s", files)), AT_LEAST, 600000,
        "perf script, no inlines", perf);
    row("  to the report", samples / seconds_of(text("tickprof report %s", files)), AT_LEAST,
        NO_FIGURE, "perf script, no inlines", perf);
    row("  to trace JSON", samples / seconds_of(text("tickprof convert %s", files)), AT_LEAST,
        NO_FIGURE, "perf script, no inlines", perf);
}

static void measure_host(void)
{
    const double perf = perf_script_rate();
    const char *const repeated = scratch("repeated.tkp");
    output_of("for i in {1..600}; do cat %s; done > %s", built("bench/text/capture.tkp"), repeated);
    measure_conversion("The demo at 1 kHz, 600 times over",
                       text("%s --elf %s", repeated, built("bench/text/firmware.elf")), perf);
    measure_conversion("The demo at 100 kHz, once", files_of("dense"), perf);
    row("Milliseconds to the report of the demo alone",
        1000 * seconds_of(text("tickprof report %s", files_of("text"))), AT_MOST, NO_FIGURE, NULL,
        0);
}

static void measure(void)
{
    const double gperftools = handler_instructions("gperftools");
    const double perf = perf_bytes();
    measure_target(gperftools, perf);
    measure_linux(gperftools, perf);
    measure_host();
}

static const struct part profiler = {"profiler", measure};
REGISTER(parts, profiler);
