#include "writer.h"

#include "command.h"
#include "input.h"
#include "output.h"

bool write_profile(char **operands, const struct writer *writer, GError **error)
{
    const char *const path = input_operand(operands, error);
    g_autoptr(program_t) program = path ? input_program(error) : NULL;
    g_auto(output_t) output = {0};
    if (!program ||
        !output_open(&output, output_name, (const char *[]){path, input_elf(), NULL}, error))
        return false;

    void *const state = writer->begin ? writer->begin(output.file, program) : NULL;
    const struct listener listener = {writer->stretch, writer->event, state};
    g_autoptr(profile_t) profile = input_read(path, program, state ? &listener : NULL, error);
    const bool written = profile && writer->finish(output.file, profile, state, error);
    if (state)
        writer->release(state);
    if (!written || !output_commit(&output, error))
        return false;

    if (!writer->has_concerns)
        print_notes(health_concerns(&profile->health));
    return true;
}
