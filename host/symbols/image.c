#include "image.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct segment {
    uint64_t address, size;
    const uint8_t *bytes;
};

static bool load_segments(struct image *image)
{
    size_t file_size = 0;
    size_t count = 0;
    const uint8_t *const file = (const uint8_t *)elf_rawfile(image->elf, &file_size);
    if (!file || elf_getphdrnum(image->elf, &count) != 0)
        return false;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(image->elf, (int)i, &header))
            return false;
        if (header.p_type != PT_LOAD || header.p_filesz == 0)
            continue;
        if (header.p_offset > file_size || header.p_filesz > file_size - header.p_offset)
            return false;
        const struct segment segment = {header.p_vaddr, header.p_filesz, file + header.p_offset};
        g_array_append_val(image->segments, segment);
    }
    return true;
}

static bool has_code(Elf *elf)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
            header.sh_type == SHT_PROGBITS)
            return true;
    return false;
}

static bool load(struct image *image, GError **error)
{
    const char *const path = image->path;
    if (image->fd < 0)
        return FAIL(error, "cannot open %s: %s", path, g_strerror(errno));

    elf_version(EV_CURRENT);
    image->elf = elf_begin(image->fd, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr header;
    if (!gelf_getehdr(image->elf, &header))
        return FAIL(error,
                    "%s is not an ELF file. --elf needs the linker's output, such as firmware.elf, "
                    "and not a flat image made from it.",
                    path);
    if (header.e_machine != EM_AARCH64 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_ident[EI_DATA] != ELFDATA2LSB)
        return FAIL(error, "%s is not for little-endian AArch64. Give the firmware's own ELF file.",
                    path);
    size_t sections = 0;
    if (!load_segments(image) || elf_getshdrnum(image->elf, &sections) != 0 ||
        (header.e_shoff && sections == 0))
        return FAIL(error, "%s is cut short or damaged. Copy or link it again.", path);
    if (!has_code(image->elf))
        return FAIL(error,
                    "%s lacks the code that ran, which tickprof reads to find callers. Give the "
                    "linker's output, not a file of debug information alone.",
                    path);

    const void *id = NULL;
    const ssize_t id_size = dwelf_elf_gnu_build_id(image->elf, &id);
    image->build_id = id;
    image->build_id_size = id_size > 0 ? (size_t)id_size : 0;
    image->entry = header.e_entry;
    image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    return true;
}

struct image *image_open(const char *path, GError **error)
{
    struct image *const image = g_new0(struct image, 1);
    image->path = g_strdup(path);
    image->segments = g_array_new(false, false, sizeof(struct segment));
    image->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (load(image, error))
        return image;
    image_close(image);
    return NULL;
}

void image_close(struct image *image)
{
    dwarf_end(image->dwarf);
    elf_end(image->elf);
    if (image->fd >= 0)
        close(image->fd);
    g_array_unref(image->segments);
    g_free(image->path);
    g_free(image);
}

const uint8_t *image_bytes(const struct image *image, uint64_t address, uint64_t size)
{
    for (guint i = 0; i < image->segments->len; i++) {
        const struct segment *const segment = &g_array_index(image->segments, struct segment, i);
        const uint64_t offset = address - segment->address;
        if (offset < segment->size && size <= segment->size - offset)
            return segment->bytes + offset;
    }
    return NULL;
}
