/* Opens traces in the real viewers, and compares what they draw with the report. */
#include "support/firmware.h"

/* What the viewer shows. */
static json_t *open_in(const char *viewer, const char *files)
{
    const char *const trace = scratch("trace.json");
    output_of("tickprof convert %s -o %s", files, trace);
    return json_of(output_of("node %s %s", built("viewers/open-in-%s.mjs", viewer), trace));
}

static json_t *sampled_track(const json_t *shown)
{
    size_t at;
    json_t *track;
    json_array_foreach (json_object_get(shown, "tracks"), at, track)
        if (number(track, "sampledUs") > 0)
            return track;
    return NULL;
}

static double self_ms(const json_t *track, const char *name)
{
    return number(json_object_get(track, "selfUs"), name) / 1000;
}

TEST(the_demo_shows_the_reports_hottest_function)
{
    const json_t *const report = report_of(DEMO_FILES);
    const json_t *const hottest = json_array_get(json_object_get(report, "functions"), 0);
    const json_t *const track = sampled_track(open_in(*state, DEMO_FILES));
    assert_near(self_ms(track, json_string_value(json_object_get(hottest, "name"))),
                number(hottest, "self"), 0.15 * number(hottest, "self"));
    assert_near(number(track, "sampledUs") / 1000, number(report, "samples"), 2);
}

TEST(a_pause_is_a_gap_on_the_timeline)
{
    const json_t *const shown =
        open_in(*state, text("--no-inline %s", run_firmware("gaps.c", "").files));
    assert_near(self_ms(sampled_track(shown), "before"), 100, 3);
    assert_near(number(sampled_track(shown), "sampledUs") / 1000, 200, 4);
    assert_near(number(shown, "timelineUs") / 1000, 300, 4);
}

TEST(dropped_samples_are_drawn)
{
    const char *const files =
        run_firmware("gaps.c", "APP_CFLAGS=-DSTALL ARENA=8192 HZ=20000").files;
    assert_near(self_ms(sampled_track(open_in(*state, files)), "(dropped)"),
                number(report_of(files), "dropped") / 20, 2);
}

TEST(a_function_named_like_an_event_of_chrome_does_no_harm)
{
    assert_near(
        self_ms(sampled_track(open_in(*state, run_firmware("odd_names.c", "").files)), "renamed"),
        8.4, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH(the_demo_shows_the_reports_hottest_function, "devtools"),
        TEST_WITH(a_pause_is_a_gap_on_the_timeline, "devtools"),
        TEST_WITH(dropped_samples_are_drawn, "devtools"),
        TEST_WITH(a_function_named_like_an_event_of_chrome_does_no_harm, "devtools"),
    };
    return cmocka_run_group_tests_name("viewers", tests, NULL, NULL);
}
