#include "firmware.h"

#include <stdlib.h>

struct firmware run_firmware(const char *source, const char *options)
{
    static unsigned builds;
    const char *const folder = scratch(text("firmware%u", ++builds));
    output_of("make firmware SRC=tests/programs/%s OUT=%s %s", source, folder, options);

    struct firmware firmware = {.elf = text("%s/firmware.elf", folder),
                                .capture = text("%s/capture.tkp", folder)};
    firmware.files = text("%s --elf %s", firmware.capture, firmware.elf);
    firmware.status = run("qemu/run %s > %s", firmware.elf, firmware.capture).status;
    return firmware;
}

const char *console_of(const struct firmware *firmware)
{
    return output_of("sed -z 's/~tkp:[^\\n]*\\n//g' %s", firmware->capture);
}

json_t *report_of(const char *files)
{
    return json_of(output_of("tickprof report --json %s", files));
}

char **folded_of(const char *files)
{
    return lines_of(output_of("tickprof convert --format folded %s", files));
}

json_t *function_in(const json_t *report, const char *name)
{
    const json_t *const functions = json_object_get(report, "functions");
    for (size_t i = 0; i < json_array_size(functions); i++) {
        json_t *const function = json_array_get(functions, i);
        if (g_str_equal(json_string_value(json_object_get(function, "name")), name))
            return function;
    }
    fail_msg("%s is not in the report", name);
    return NULL;
}

double share_of(const json_t *report, const char *name, const char *column)
{
    return 100 * number(function_in(report, name), column) / number(report, "samples");
}

unsigned count_of(const char *line)
{
    return (unsigned)strtoul(strrchr(line, ' '), NULL, 10);
}
