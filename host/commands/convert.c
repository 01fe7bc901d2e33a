#include "command.h"
#include "input.h"
#include "profile/selection.h"
#include "write/output.h"
#include "write/writer.h"

static char *format;

static void list_options(GPtrArray *arrays)
{
    static const GOptionEntry own[] = {
        {"format", 0, 0, G_OPTION_ARG_STRING, &format, "trace (the default) or folded", "NAME"},
        {0},
    };
    add_options(arrays, output_options);
    add_options(arrays, own);
    add_options(arrays, input_options);
    add_options(arrays, selection_options);
    FOR_EACH_REGISTERED (struct writer, writer, formats)
        if ((*writer)->options)
            add_options(arrays, (*writer)->options);
}

static int run(char **operands, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH_REGISTERED (struct writer, writer, formats) {
        if (g_str_equal(format ? format : "trace", (*writer)->name))
            return !write_profile(operands, *writer, error);
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*writer)->name);
    }
    return !FAIL_USAGE(error, "no format is named '%s'; the formats are: %s", format, names->str);
}

static const struct command convert = {
    .name = "convert",
    .operands = "CAPTURE",
    .summary = "Turn a capture into a flame chart's trace, or into folded stacks",
    .example = "capture.tkp --elf firmware.elf -o trace.json",
    .list_options = list_options,
    .run = run,
};
REGISTER(commands, convert);
