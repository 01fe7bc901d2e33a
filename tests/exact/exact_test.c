/* Compares the converter's stack with the true one, at every instruction of a stepped run. */
#include <stdio.h>

#include "profile/profile.h"
#include "support/command.h"
#include "truth.h"

struct tally {
    uint64_t right, unknown, wrong;
};

struct judge {
    struct program *program;
    const struct truth *next, *end;
    uint32_t return_addresses[1024];
    GPtrArray *path;
    struct tally with_cfi, without_cfi;
};

static const struct function *function_at(const struct site *site)
{
    return site->places[0].function;
}

static const struct function *true_frame(struct judge *judge, unsigned level)
{
    return function_at(level == judge->next->depth
                           ? program_site(judge->program, judge->next->pc)
                           : program_call_site(judge->program, judge->return_addresses[level]));
}

/* Whether the shown frames from `shown` on are the true ones from `level` on, where (unknown) and
 * (truncated) stand for any number of frames. */
static bool matches(struct judge *judge, guint shown, unsigned level)
{
    const unsigned levels = judge->next->depth + 1;
    if (shown == judge->path->len)
        return level == levels;
    const struct function *const function = ((struct node *)judge->path->pdata[shown])->function;
    if (function->name[0] != '(')
        return level < levels && function == true_frame(judge, level) &&
               matches(judge, shown + 1, level + 1);
    for (; level <= levels; level++)
        if (matches(judge, shown + 1, level))
            return true;
    return false;
}

static void print_both(struct judge *judge)
{
    printf("at %#x\n  true: ", judge->next->pc);
    for (unsigned level = 0; level <= judge->next->depth; level++)
        printf(" %s", true_frame(judge, level)->name);
    printf("\n  shown:");
    for (guint i = 0; i < judge->path->len; i++)
        printf(" %s", ((struct node *)judge->path->pdata[i])->function->name);
    printf("\n");
}

static void judge_span(const struct span *span, void *user)
{
    struct judge *const judge = user;
    assert_true(judge->next < judge->end);
    judge->return_addresses[judge->next->depth - 1] = judge->next->return_address;
    tree_path(span->stack, judge->path);

    bool hedged = false;
    for (const struct node *node = span->stack; node->parent; node = node->parent)
        hedged |= g_str_equal(node->function->name, "(unknown)") ||
                  (node->function->name[0] == '(' && judge->next->depth <= TKP_MAX_DEPTH);

    const bool has_cfi = program_site(judge->program, judge->next->pc)->rule.has_cfi;
    struct tally *const tally = has_cfi ? &judge->with_cfi : &judge->without_cfi;
    uint64_t *const count = !matches(judge, 0, 0) ? &tally->wrong
                            : hedged              ? &tally->unknown
                                                  : &tally->right;
    if (++*count <= 3 && count != &tally->right && (has_cfi || count == &tally->wrong))
        print_both(judge);
    judge->next++;
}

static void print_tally(const char *name, const struct tally *tally)
{
    printf("    %s: %" PRIu64 " right, %" PRIu64 " (unknown), %" PRIu64 " wrong\n", name,
           tally->right, tally->unknown, tally->wrong);
}

static struct judge judge_run(const char *name)
{
    struct judge judge = {.path = g_ptr_array_new()};
    judge.program = program_open(built("exact/%s/firmware.elf", name), false, NULL);
    assert_non_null(judge.program);
    g_autoptr(GMappedFile) truth =
        g_mapped_file_new(built("exact/%s/truth.bin", name), false, NULL);
    judge.next = (const struct truth *)g_mapped_file_get_contents(truth);
    judge.end = judge.next + g_mapped_file_get_length(truth) / sizeof *judge.next;
    assert_true(judge.end - judge.next >= 1000000);

    struct profile *const profile =
        profile_read(built("exact/%s/stepped.tkp", name), judge.program, judge_span, &judge, NULL);
    assert_non_null(profile);
    assert_ptr_equal(judge.next, judge.end);
    print_tally("with CFI", &judge.with_cfi);
    print_tally("without CFI", &judge.without_cfi);
    profile_free(profile);
    program_close(judge.program);
    g_ptr_array_unref(judge.path);
    return judge;
}

TEST(stacks_are_exact)
{
    const struct judge judge = judge_run(*state);
    assert_true(judge.with_cfi.right > 500000);
    assert_int_equal(judge.with_cfi.wrong, 0);
    assert_int_equal(judge.with_cfi.unknown, 0);
    assert_true(judge.without_cfi.right > 200000);
    assert_int_equal(judge.without_cfi.wrong, 0);
    assert_true(judge.without_cfi.unknown * 999 <= judge.without_cfi.right);
}

TEST(code_without_frame_pointers_shows_no_false_call)
{
    const struct judge judge = judge_run(*state);
    assert_true(judge.with_cfi.unknown > 0);
    assert_int_equal(judge.with_cfi.wrong, 0);
    assert_int_equal(judge.without_cfi.wrong, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH(stacks_are_exact, "gcc-O0"),
        TEST_WITH(stacks_are_exact, "gcc-O2"),
        TEST_WITH(stacks_are_exact, "gcc-Os"),
        TEST_WITH(stacks_are_exact, "clang-O0"),
        TEST_WITH(stacks_are_exact, "clang-O2"),
        TEST_WITH(stacks_are_exact, "clang-Os"),
        TEST_WITH(code_without_frame_pointers_shows_no_false_call, "gcc-O1-fomit"),
    };
    return cmocka_run_group_tests_name("exact", tests, NULL, NULL);
}
