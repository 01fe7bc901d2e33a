#include "commands.h"
#include "entry.h"
#include "launch.h"
#include "profile/health.h"
#include "serial.h"
#include "tickprof/linux.h"
#include "write/output.h"

#define HZ_MAX ((int)TKP_HZ(TKP_LINUX_INTERVAL_MIN_NS))

static void see_record(const struct record *record, void *health)
{
    if (record->kind == RECORD_HEADER)
        health_see_header(health, record->header);
}

static bool record_program(const struct arguments *arguments, struct outcome *outcome,
                           GError **error)
{
    if (arguments->hz < 1 || arguments->hz > HZ_MAX)
        return FAIL_USAGE(error, "--hz must be from 1 to %d", HZ_MAX);

    g_auto(output_t) output = {0};
    char **const argv = arguments->operands;
    g_autofree char *program = g_find_program_in_path(argv[0]);
    if (!output_open(&output, arguments->output, (const char *[]){program, NULL}, error))
        return false;
    if (!program)
        return FAIL(error, "cannot run %s: there is no such program, or it is not executable",
                    argv[0]);
    if (!launch(program, argv, TKP_HZ((uint32_t)arguments->hz), output.file, outcome, error))
        return false;
    if (outcome->bytes == 0)
        return FAIL(error,
                    "%s ended with status %d, and sent nothing: it did not start, or record could "
                    "not enter "
                    "it, as happens with a static interpreter. " ENTRY_REMEDY,
                    argv[0], outcome->status);
    if (!output_commit(&output, error))
        return false;

    struct health health = {0};
    if (output.path && capture_read(output.path, see_record, &health, &health.capture, NULL)) {
        health.notes[TKP_NOTE_CHILDREN] = 0; /* too common to interrupt for; the report says it */
        print_notes(health_process_concerns(&health));
    }
    return true;
}

static int record(const struct arguments *arguments, GError **error)
{
    struct outcome outcome = {0};
    if (!arguments->output)
        return !FAIL_USAGE(error, "name the capture with -o");
    if (!arguments->operands == !arguments->serial)
        return !FAIL_USAGE(error,
                           "name either a program, after --, or a board's line, with --serial");
    if (arguments->serial)
        return !record_serial(arguments->serial, arguments->baud, arguments->output, error);
    record_program(arguments, &outcome, error);
    return outcome.status;
}

const struct command record_command = {
    .name = "record",
    .operands = "[-- PROGRAM [ARGUMENT...]]",
    .summary = "Record from a board, or profile a Linux program and pass on its exit status",
    .example = "-o capture.tkp -- ./server --port 8080\n  tickprof record -o capture.tkp --serial "
               "/dev/ttyUSB0",
    .options = OPTION_OUTPUT | OPTION_HZ | OPTION_SERIAL | OPTION_BAUD,
    .takes_command_line = true,
    .run = record,
};
