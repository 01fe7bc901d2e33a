/* Which format an output gets, and that it appears whole or not at all, and never over an input. */
#include "support/firmware.h"

#define ELF " --elf " DEMO "/firmware.elf"

/* A new folder that holds one file, `old`. */
static const char *folder(void)
{
    static unsigned folders;
    const char *const path = scratch(text("folder%u", ++folders));
    output_of("mkdir %s && echo before > %s/old", path, path);
    return path;
}

static void assert_untouched(const char *path)
{
    assert_string_equal(output_of("cd %s && ls -A && cat old", path), "old\nbefore\n");
}

TEST(the_format_follows_from_the_name_and_gz_compresses)
{
    static const char *const cases[][3] = {
        {"a.json", "trace", "cat"},
        {"a.unknown", "trace", "cat"},
        {"a.json.gz", "trace", "gunzip -c"},
        {"A.HTML", "html", "cat"},
        {"a.firefox.json.gz", "firefox", "gunzip -c"},
        {"a.folded", "folded", "cat"},
        {"a.pprof", "pprof", "cat"},
        {"a.pb.gz", "pprof", "cat"},
        {"a.html --format folded", "folded", "cat"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *const path = folder();
        output_of("rm %s/old && tickprof convert " DEMO_FILES " -o %s/%s", path, path, cases[i][0]);
        output_of("cmp <(%s %s/*) <(tickprof convert - --format %s" ELF " < " DEMO "/capture.tkp)",
                  cases[i][2], path, cases[i][1]);
    }
    assert_contains(run("tickprof convert " DEMO_FILES " -o %s", scratch("a.svg")).err, ".html");
    assert_contains(output_of("tickprof convert " DEMO_FILES " --format pprof | gunzip | strings"),
                    "nanoseconds");
}

TEST(no_output_replaces_the_capture_or_the_elf_file_by_any_name)
{
    static const char *const commands[] = {
        "convert c --elf e -o c",
        "convert c --elf e -o e --format html",
        "convert c --elf e -o soft.pprof",
        "convert soft.pprof --elf e -o c",
        "convert c --elf e -o hard.gz",
        "convert - --elf e -o c < c",
        "convert /dev/stdin --elf e -o c < c",
        "convert c --elf e >> c",
        "annotate c main --elf e -o ./../*/c",
    };
    const char *const path = text("%s/in", folder());
    output_of("mkdir %s && cp " DEMO "/capture.tkp %s/c && cp " DEMO "/firmware.elf %s/e", path,
              path, path);
    output_of("cd %s && ln -s c soft.pprof && ln e hard.gz && md5sum * > ../sums", path);
    for (size_t i = 0; i < COUNT(commands); i++) {
        const struct result result = run("cd %s && tickprof %s", path, commands[i]);
        assert_int_equal(result.status, 1);
        assert_contains(result.err, "is an input");
        output_of("cd %s && md5sum $(ls -A) | cmp - ../sums", path);
    }
}

TEST(no_output_replaces_a_file_that_a_linux_capture_names)
{
    static const char *const commands[] = {"convert c -o main", "report c -o libwork.so",
                                           "annotate c work -o work.c"};
    const char *const path = folder();
    output_of("cp tests/programs/linux/burn.h %s && cd %s && "
              "printf '#include \"burn.h\"\\nvoid work(void) { burn(60); }\\n' > work.c && "
              "echo 'void work(void); int main(void) { work(); }' > main.c && "
              "gcc -g -shared -fPIC work.c -o libwork.so && gcc main.c $PWD/libwork.so -o main && "
              "tickprof record -o c -- ./main && md5sum * > ../sums",
              path, path);
    for (size_t i = 0; i < COUNT(commands); i++) {
        assert_contains(run("cd %s && tickprof %s", path, commands[i]).err, "is an input");
        output_of("cd %s && md5sum $(ls -A) | cmp - ../sums", path);
    }
}

/* A limit on the size of files fails a write just as a full disk does. */
TEST(a_full_disk_is_an_error_that_leaves_the_old_file_and_nothing_else)
{
    static const char *const outputs[] = {"old", "old --format html", "old --format pprof",
                                          "new.json.gz", "new.firefox.json"};
    for (size_t i = 0; i < COUNT(outputs); i++) {
        const char *const path = folder();
        const struct result result =
            run("ulimit -f 8; tickprof convert " DEMO_FILES " -o %s/%s", path, outputs[i]);
        assert_int_equal(result.status, 1);
        assert_contains(result.err, "File too large");
        assert_untouched(path);
    }
    assert_contains(run("tickprof convert " DEMO_FILES " --format pprof > /dev/full").err,
                    "No space left");
}

/* The signal comes once part of the trace is written, while the rest of the input is awaited. */
TEST(a_signal_leaves_the_old_file_and_nothing_else)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT(signals); i++) {
        const char *const path = folder();
        const struct result result =
            run("mkfifo %s.in; env --default-signal tickprof convert %s.in --every-sample" ELF
                " -o %s/old & exec 3> %s.in; lengthen " DEMO "/capture.tkp 30 1 >&3;"
                "until test -s %s/.tickprof-*; do sleep 0.02; done; kill -%d $!; wait $!",
                path, path, path, path, path, signals[i]);
        assert_int_equal(result.status, 128 + signals[i]);
        assert_untouched(path);
    }
}

TEST(a_closed_pipe_ends_it_quietly_or_if_the_signal_is_ignored_as_an_error)
{
    const char *const command = "tickprof convert " DEMO_FILES " | head -c 1";
    const struct result killed = run("env --default-signal %s", command);
    assert_int_equal(killed.status, 128 + SIGPIPE);
    assert_string_equal(killed.err, "");
    const struct result told = run("env --ignore-signal=PIPE %s", command);
    assert_int_equal(told.status, 1);
    assert_contains(told.err, "Broken pipe");
}

TEST(a_refused_capture_writes_nothing_even_to_a_pipe)
{
    const struct result result =
        run("echo text | tickprof convert - --format pprof" ELF " | wc -c");
    assert_int_equal(result.status, 1);
    assert_string_equal(result.out, "0\n");
}

TEST(binary_output_is_not_sent_to_a_terminal)
{
    const struct result result =
        run("script -qec 'tickprof convert " DEMO_FILES " --format pprof' /dev/null");
    assert_int_equal(result.status, 2);
    assert_contains(result.out, "with -o");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_format_follows_from_the_name_and_gz_compresses),
        cmocka_unit_test(no_output_replaces_the_capture_or_the_elf_file_by_any_name),
        cmocka_unit_test(no_output_replaces_a_file_that_a_linux_capture_names),
        cmocka_unit_test(a_full_disk_is_an_error_that_leaves_the_old_file_and_nothing_else),
        cmocka_unit_test(a_signal_leaves_the_old_file_and_nothing_else),
        cmocka_unit_test(a_closed_pipe_ends_it_quietly_or_if_the_signal_is_ignored_as_an_error),
        cmocka_unit_test(a_refused_capture_writes_nothing_even_to_a_pipe),
        cmocka_unit_test(binary_output_is_not_sent_to_a_terminal),
    };
    return cmocka_run_group_tests_name("output", tests, NULL, NULL);
}
