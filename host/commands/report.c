#include "command.h"
#include "input.h"
#include "profile/selection.h"
#include "write/output.h"
#include "write/writer.h"

static gboolean json;

static void list_options(GPtrArray *arrays)
{
    static const GOptionEntry own[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Write JSON, with every function", NULL},
        {0},
    };
    add_options(arrays, output_options);
    add_options(arrays, own);
    add_options(arrays, input_options);
    add_options(arrays, selection_options);
}

static int run(char **operands, GError **error)
{
    return !write_profile(operands, json ? &report_json_writer : &report_writer, error);
}

static const struct command report = {
    .name = "report",
    .operands = "CAPTURE",
    .summary = "List the hot functions, and how far to trust them",
    .example = "capture.tkp --elf firmware.elf",
    .list_options = list_options,
    .run = run,
};
REGISTER(commands, report);
