/* The commands that read one capture and write one output. */
#include "commands.h"

#include "write/dump.h"
#include "write/output.h"
#include "write/writer.h"

void print_notes(GPtrArray *notes)
{
    for (guint i = 0; i < notes->len; i++)
        fprintf(stderr, "tickprof: note: %s\n", (const char *)notes->pdata[i]);
    g_ptr_array_unref(notes);
}

static bool open_files(const struct arguments *arguments, struct program **program,
                       struct output *output, GError **error)
{
    if (!arguments->operands || arguments->operands[1])
        return FAIL_USAGE(error, "name one capture, or - for standard input");
    const char *const inputs[] = {arguments->operands[0], arguments->elf, NULL};
    *program = program_open(
        &(struct program_options){arguments->elf, arguments->debug_dir, !arguments->no_inline},
        error);
    if (!*program)
        return false;
    return output_open(output, arguments->output, inputs, error);
}

static bool write_profile(const struct arguments *arguments, const struct writer *writer,
                          GError **error)
{
    g_autoptr(program_t) program = NULL;
    g_auto(output_t) output = {0};
    if (!open_files(arguments, &program, &output, error))
        return false;

    void *const state = writer->begin ? writer->begin(output.file, program) : NULL;
    g_autoptr(profile_t) profile =
        profile_read(arguments->operands[0], program, writer->span, state, error);
    if (profile)
        writer->finish(output.file, profile, state);
    if (state)
        writer->release(state);
    if (!profile || !output_commit(&output, error))
        return false;

    if (!writer->has_concerns)
        print_notes(health_concerns(&profile->health));
    return true;
}

static int convert(const struct arguments *arguments, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const struct writer *const *format = convert_formats; *format; format++) {
        if (!arguments->format || g_str_equal(arguments->format, (*format)->name))
            return !write_profile(arguments, *format, error);
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*format)->name);
    }
    return !FAIL_USAGE(error, "no format is named '%s'; the formats are: %s", arguments->format,
                       names->str);
}

static int report(const struct arguments *arguments, GError **error)
{
    return !write_profile(arguments, arguments->json ? &report_json_writer : &report_writer, error);
}

static int dump(const struct arguments *arguments, GError **error)
{
    g_autoptr(program_t) program = NULL;
    g_auto(output_t) output = {0};
    return !open_files(arguments, &program, &output, error) ||
           !dump_capture(output.file, arguments->operands[0], program, error) ||
           !output_commit(&output, error);
}

const struct command convert_command = {
    .name = "convert",
    .operands = "CAPTURE",
    .summary = "Turn a capture into a flame chart's trace, or into folded stacks",
    .example = "capture.tkp --elf firmware.elf -o trace.json",
    .options = OPTION_ELF | OPTION_DEBUG_DIR | OPTION_OUTPUT | OPTION_FORMAT | OPTION_NO_INLINE,
    .run = convert,
};

const struct command report_command = {
    .name = "report",
    .operands = "CAPTURE",
    .summary = "List the hot functions, and how far to trust them",
    .example = "capture.tkp --elf firmware.elf",
    .options = OPTION_ELF | OPTION_DEBUG_DIR | OPTION_OUTPUT | OPTION_NO_INLINE | OPTION_JSON,
    .run = report,
};

const struct command dump_command = {
    .name = "dump",
    .operands = "CAPTURE",
    .summary = "Print every record; with --elf, also each sample's stack",
    .example = "capture.tkp --elf firmware.elf | less",
    .options = OPTION_ELF | OPTION_DEBUG_DIR | OPTION_OUTPUT | OPTION_NO_INLINE,
    .run = dump,
};
