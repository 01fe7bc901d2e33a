#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

char *output_name;

const GOptionEntry output_options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_name, "Write to FILE, not to standard output",
     "FILE"},
    {0},
};

static char *volatile unfinished;

static void remove_and_end(int signal_number)
{
    if (unfinished)
        unlink(unfinished);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void remove_on_signals(char *path)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGXFSZ};
    unfinished = path;
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        if (signal(signals[i], remove_and_end) == SIG_IGN)
            signal(signals[i], SIG_IGN); /* as nohup asks */
}

static bool cannot_write(const struct output *output, GError **error)
{
    return FAIL(error, "cannot write %s: %s", output->name, g_strerror(errno));
}

static bool is_input(const struct stat *target, const char *const *inputs)
{
    for (struct stat input; *inputs; inputs++)
        if ((g_str_equal(*inputs, "-") ? fstat(STDIN_FILENO, &input) : stat(*inputs, &input)) ==
                0 &&
            input.st_dev == target->st_dev && input.st_ino == target->st_ino)
            return true;
    return false;
}

/* A link is followed, and a file that is replaced keeps its permissions. */
static FILE *open_temporary(struct output *output, const struct stat *old)
{
    output->path = old ? realpath(output->name, NULL) : g_strdup(output->name);
    if (!output->path || (old && access(output->path, W_OK) != 0))
        return NULL;
    g_autofree char *folder = g_path_get_dirname(output->path);
    g_autofree char *temporary = g_build_filename(folder, ".tickprof-XXXXXX", NULL);
    const int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0666);
    if (fd < 0)
        return NULL;
    output->temporary = g_steal_pointer(&temporary);
    remove_on_signals(output->temporary);
    if (old)
        fchmod(fd, old->st_mode & 0777);
    return fdopen(fd, "wb");
}

bool output_open(struct output *output, const char *path, const char *const *inputs, GError **error)
{
    if (!path || g_str_equal(path, "-")) {
        *output = (struct output){.file = stdout, .name = "standard output"};
    } else {
        *output = (struct output){.name = path};
        struct stat old;
        const bool exists = stat(path, &old) == 0;
        if (exists && !S_ISREG(old.st_mode))
            output->file = fopen(path, "wbe");
        else if (exists && is_input(&old, inputs))
            return FAIL(error, "%s is an input, and would be lost. Choose another name for -o.",
                        path);
        else
            output->file = open_temporary(output, exists ? &old : NULL);
    }
    if (!output->file)
        return cannot_write(output, error);
    static char buffer[1 << 16];
    setvbuf(output->file, buffer, _IOFBF, sizeof buffer);
    return true;
}

bool output_commit(struct output *output, GError **error)
{
    const bool failed = ferror(output->file);
    if (fclose(g_steal_pointer(&output->file)) != 0 || failed ||
        (output->temporary && rename(output->temporary, output->path) != 0))
        return cannot_write(output, error);
    unfinished = NULL;
    return true;
}

void output_clear(struct output *output)
{
    if (output->file)
        fclose(output->file);
    if (unfinished)
        unlink(unfinished);
    unfinished = NULL;
    g_free(output->temporary);
    g_free(output->path);
}
