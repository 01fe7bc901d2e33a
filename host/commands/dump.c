#include "write/dump.h"
#include "command.h"
#include "input.h"
#include "write/output.h"

static void list_options(GPtrArray *arrays)
{
    add_options(arrays, output_options);
    add_options(arrays, input_options);
}

static int run(char **operands, GError **error)
{
    const char *const path = input_operand(operands, error);
    g_autoptr(program_t) program = path ? input_program(error) : NULL;
    g_auto(output_t) output = {0};
    return !program ||
           !output_open(&output, output_name, (const char *[]){path, input_elf(), NULL}, error) ||
           !dump_capture(output.file, path, program, error) || !output_commit(&output, error);
}

static const struct command dump = {
    .name = "dump",
    .operands = "CAPTURE",
    .summary = "Print every record; with --elf, also each sample's stack",
    .example = "capture.tkp --elf firmware.elf | less",
    .list_options = list_options,
    .run = run,
};
REGISTER(commands, dump);
