#include "sections.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include "heap.h"

#define LARGE_SIZE (4 << 20) /* of a section, unpacked */
#define UNIT_LENGTH_MAX_SIZE 12
#define COMPRESSED_BY_ZSTD 2 /* ELFCOMPRESS_ZSTD, which libelf 0.188 does not know */

struct packed {
    Elf_Data *data; /* its d_buf is `plain` */
    bool is_lines;
    struct inflate_state inflater;
    uint32_t done, size;
    uint8_t plain[];
};

struct sections {
    GPtrArray *packed;
};

static const char *const read_by_units[] = {".debug_info", ".debug_line", NULL};
static const char *const read_whole[] = {
    ".debug_abbrev",
    ".debug_addr",
    ".debug_aranges",
    ".debug_frame",
    ".debug_line_str",
    ".debug_ranges",
    ".debug_rnglists",
    ".debug_str",
    ".debug_str_offsets",
    ".debug_types",
    NULL,
};

const char *section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    return gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
}

/* libdw is kept from the part that is not done. Of the lines it reads nothing, but checks offsets
 * against the size. A section that proves damaged ends where it had come to. */
static void unpack(struct packed *packed, uint64_t end)
{
    struct inflate_state *const inflater = &packed->inflater;
    if (MIN(end, packed->size) <= packed->done)
        return;
    inflater->next_out = packed->plain + packed->done;
    inflater->avail_out = (uint32_t)MIN(end, packed->size) - packed->done;
    if (isal_inflate(inflater) == ISAL_DECOMP_OK)
        packed->done = (uint32_t)(inflater->next_out - packed->plain);
    if (packed->done < MIN(end, packed->size))
        packed->size = packed->done;
    packed->data->d_size = packed->is_lines ? packed->size : packed->done;
}

/* Gives the section from `offset` to where the unpacking has come. */
static struct bytes unpack_unit(struct packed *packed, uint64_t offset)
{
    if (offset >= packed->done && offset < packed->size)
        unpack(packed, offset + UNIT_LENGTH_MAX_SIZE);
    if (offset < packed->done) {
        struct bytes in = {packed->plain + offset, packed->plain + packed->size};
        unpack(packed, (uint64_t)(take_unit(&in, &(size_t){0}).end - packed->plain));
    }
    return (struct bytes){packed->plain + MIN(offset, packed->done), packed->plain + packed->done};
}

/* NULL leaves it to libdw: an unknown method, or more than ISA-L's 32 bits count. */
static struct packed *take_over(Elf_Scn *section)
{
    GElf_Chdr header;
    Elf_Data *const data = elf_getdata(section, NULL);
    if (!data || !gelf_getchdr(section, &header) ||
        (header.ch_type != ELFCOMPRESS_ZLIB && header.ch_type != COMPRESSED_BY_ZSTD) ||
        data->d_size < sizeof header || MAX(data->d_size, header.ch_size) > UINT32_MAX)
        return NULL;
    if (header.ch_size >= LARGE_SIZE)
        heap_prefer_huge_pages();
    struct packed *const packed = g_try_malloc(sizeof *packed + header.ch_size);
    if (!packed)
        return NULL;
    packed->data = data;
    packed->done = 0;
    packed->size = (uint32_t)header.ch_size;
    isal_inflate_init(&packed->inflater);
    packed->inflater.crc_flag = ISAL_ZLIB;
    packed->inflater.next_in = (uint8_t *)data->d_buf + sizeof header;
    packed->inflater.avail_in = (uint32_t)(data->d_size - sizeof header);
    if (header.ch_type == COMPRESSED_BY_ZSTD) { /* quick enough to take whole */
        const size_t size = ZSTD_decompress(packed->plain, packed->size, packed->inflater.next_in,
                                            packed->inflater.avail_in);
        packed->done = packed->size = ZSTD_isError(size) ? 0 : (uint32_t)size;
    }
    data->d_type = ELF_T_BYTE;
    data->d_buf = packed->plain;
    data->d_size = packed->done;
    return packed;
}

struct sections *sections_open(Elf *elf)
{
    struct sections *const sections = g_new(struct sections, 1);
    sections->packed = g_ptr_array_new_with_free_func(g_free);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *const name = section_name(elf, section, &header);
        if (!name || !g_str_has_prefix(name, ".debug_"))
            continue;
        if (header.sh_size >= LARGE_SIZE)
            heap_prefer_huge_pages();
        if (!(header.sh_flags & SHF_COMPRESSED))
            continue;
        const bool by_units = g_strv_contains(read_by_units, name);
        struct packed *packed;
        if (!by_units && !g_strv_contains(read_whole, name)) {
            header.sh_type = SHT_NOBITS;
        } else if ((packed = take_over(section))) {
            g_ptr_array_add(sections->packed, packed);
            header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
            packed->is_lines = g_str_equal(name, ".debug_line");
            if (by_units)
                unpack_unit(packed, 0); /* libdw passes over an empty section */
            else
                unpack(packed, UINT64_MAX);
        }
        gelf_update_shdr(section, &header); /* in memory alone */
    }
    return sections;
}

void sections_close(struct sections *sections)
{
    g_ptr_array_unref(sections->packed);
    g_free(sections);
}

void sections_unpack_all(struct sections *sections)
{
    for (guint i = 0; i < sections->packed->len; i++)
        unpack(sections->packed->pdata[i], UINT64_MAX);
}

struct bytes sections_read(struct sections *sections, Elf *elf, const char *ending, uint64_t offset)
{
    static const uint8_t nothing[1];
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *const name = section_name(elf, section, &header);
        const Elf_Data *const data =
            name && g_str_has_suffix(name, ending) ? elf_getdata(section, NULL) : NULL;
        for (guint i = 0; data && i < sections->packed->len; i++) {
            struct packed *const packed = sections->packed->pdata[i];
            if (packed->data == data)
                return unpack_unit(packed, offset);
        }
        if (data && data->d_buf && offset < data->d_size)
            return (struct bytes){(const uint8_t *)data->d_buf + offset,
                                  (const uint8_t *)data->d_buf + data->d_size};
    }
    return (struct bytes){nothing, nothing};
}
