/* Tables of files and lines, against libdw's reading of them. */
#include <fcntl.h>
#include <unistd.h>

#include "support/command.h"
#include "symbols/image.h"
#include "symbols/line_table.h"

#define SOURCES "examples/median.c host/symbols/a64.c"

static const char *compiled(const char *compiler)
{
    const char *const elf = scratch("program");
    output_of("%s -O2 -g -Iinclude -DTKP_ENABLE=0 " SOURCES " -o %s", compiler, elf);
    return elf;
}

/* Gives the number of addresses that have a line. */
static unsigned compare_unit(struct sections *sections, Dwarf_Die *unit)
{
    struct line_table *const table = line_table_new(sections, unit);
    unsigned count = 0;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;) {
        for (Dwarf_Addr address = start; address <= end; address++) {
            Dwarf_Line *const expected = dwarf_getsrc_die(unit, address);
            struct line line;
            assert_int_equal(line_table_find(table, address, &line), expected != NULL);
            if (!expected)
                continue;
            int number = 0;
            unsigned discriminator = 0;
            dwarf_lineno(expected, &number);
            dwarf_linediscriminator(expected, &discriminator);
            assert_int_equal(line.number, number);
            assert_int_equal(line.discriminator, discriminator);
            assert_string_equal(line_table_file(table, line.file),
                                dwarf_linesrc(expected, NULL, NULL));
            count++;
        }
    }
    assert_null(line_table_file(table, 1000));
    line_table_free(table);
    return count;
}

static unsigned for_each_unit(const char *elf,
                              unsigned (*visit)(struct sections *sections, Dwarf_Die *unit))
{
    struct image *const image = image_open(elf, NULL, NULL);
    unsigned count = 0;
    sections_unpack_all(image->sections);
    Dwarf_Die unit;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(image->dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0;)
        count += visit(image->sections, &unit);
    image_close(image);
    return count;
}

TEST(every_address_has_the_line_that_libdw_gives_in_each_form_of_dwarf)
{
    const char *const compilers[] = {
        "gcc",
        "gcc -gdwarf-2",
        "gcc -gdwarf-4 -gz=zlib-gnu",
        "gcc -gdwarf64 -gno-as-loc-support -gz",
        "aarch64-linux-gnu-gcc -ffunction-sections",
        "clang -fdebug-info-for-profiling",
        "clang -gdwarf-3",
        "clang -gdwarf64",
    };
    for (size_t i = 0; i < COUNT(compilers); i++)
        assert_true(for_each_unit(compiled(compilers[i]), compare_unit) > 1000);
}

/* Gives the number of addresses that have a file. */
static unsigned read_unit(struct sections *sections, Dwarf_Die *unit)
{
    struct line_table *const table = line_table_new(sections, unit);
    unsigned count = 0;
    for (uint64_t address = 0; address < 0x4000; address += 16) {
        struct line line;
        const char *const file =
            line_table_find(table, address, &line) ? line_table_file(table, line.file) : NULL;
        count += file && strlen(file) > 0;
    }
    line_table_free(table);
    return count;
}

/* Each byte of the first header, and of the start of its program, in turn. */
TEST(a_damaged_table_costs_only_its_own_unit)
{
    const char *const compilers[] = {"gcc", "gcc -gdwarf-4"};
    for (size_t i = 0; i < COUNT(compilers); i++) {
        const char *const elf = compiled(compilers[i]);
        const off_t start = strtol(
            output_of("objdump -h %s | awk '$2 == \".debug_line\" { print $6 }'", elf), NULL, 16);
        const int fd = open(elf, O_RDWR);
        for (off_t at = start; at < start + 250; at++) {
            uint8_t bytes[] = {0, 0x80, 0xff, 0};
            assert_int_equal(pread(fd, &bytes[3], 1, at), 1);
            for (size_t j = 0; j < COUNT(bytes); j++) {
                assert_int_equal(pwrite(fd, &bytes[j], 1, at), 1);
                assert_true(for_each_unit(elf, read_unit) > 50);
            }
        }
        close(fd);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_address_has_the_line_that_libdw_gives_in_each_form_of_dwarf),
        cmocka_unit_test(a_damaged_table_costs_only_its_own_unit),
    };
    return cmocka_run_group_tests_name("line table", tests, NULL, NULL);
}
