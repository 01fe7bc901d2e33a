#include "entry.h"

#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

struct kind {
    unsigned machine; /* 0 if it is no ELF file */
    bool is_dynamic;
};

static struct kind kind_of(const char *path)
{
    struct kind kind = {0};
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return kind;
    elf_version(EV_CURRENT);
    Elf *const elf = elf_begin(fd, ELF_C_READ, NULL);
    GElf_Ehdr header;
    if (gelf_getehdr(elf, &header))
        kind.machine = header.e_machine;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        kind.is_dynamic |= segment.p_type == PT_INTERP;
    elf_end(elf);
    close(fd);
    return kind;
}

static bool changes_identity(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && ((file.st_mode & S_ISUID && file.st_uid != getuid()) ||
                                      (file.st_mode & S_ISGID && file.st_gid != getgid()));
}

bool check_entry(const char *path, const char *library, GError **error)
{
    const struct kind ours = kind_of(library);
    const struct kind theirs = kind_of(path);
    if (!ours.machine)
        return FAIL(error,
                    "%s is missing. 'make' builds it, and 'make install' puts it there. It must "
                    "move with the command.",
                    library);
    if (!theirs.machine)
        return true;
    if (theirs.machine != ours.machine)
        return FAIL(error,
                    "%s is for another CPU, so record cannot enter it. Build it with "
                    "'make firmware BOARD=qemu-user', or link libtickprof.a into it.",
                    path);
    if (!theirs.is_dynamic)
        return FAIL(error, "%s is a static program, so record cannot enter it. " ENTRY_REMEDY,
                    path);
    if (changes_identity(path))
        return FAIL(error,
                    "%s is set-user-ID or set-group-ID, so record cannot enter it. Record a copy "
                    "that is not.",
                    path);
    return true;
}
