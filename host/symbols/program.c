#include "program.h"

#include <zlib.h>

#include "a64.h"
#include "cfi.h"
#include "debug_info.h"
#include "reading.h"
#include "symtab.h"
#include "text.h"

struct program {
    struct image *image;
    struct names *names;
    struct symtab *symtab;
    struct debug_info *debug_info;
    struct cfi cfi;
    bool inlines;
    const struct symbol *anchor;
    uint64_t bias; /* from link addresses to the attached run's */
    GPtrArray *sites;
    GHashTable *by_address;
    GHashTable *readings; /* by symbol */
    GArray *places;       /* scratch */
};

static struct site *add_site(struct program *program, const struct place *places, unsigned count)
{
    struct site *const site = g_malloc0(sizeof *site + count * sizeof *places);
    site->index = program->sites->len;
    site->rule = (struct frame_rule){.fp = FP_UNKNOWN, .lr_kept = true, .record_gap = -1};
    site->place_count = count;
    memcpy(site->places, places, count * sizeof *places);
    g_ptr_array_add(program->sites, site);
    return site;
}

static void add_markers(struct program *program)
{
    static const char *const names[MARKER_COUNT] = {
        [MARKER_UNKNOWN] = "(unknown)",     [MARKER_TRUNCATED] = "(truncated)",
        [MARKER_INTERRUPT] = "(interrupt)", [MARKER_PROFILER] = "(tickprof)",
        [MARKER_DROPPED] = "(dropped)",     [MARKER_LOST] = "(lost)",
    };
    for (size_t i = 0; i < MARKER_COUNT; i++) {
        const struct place place = {.function = names_function(program->names, names[i], NULL, 0)};
        add_site(program, &place, 1);
    }
}

struct program *program_open(const char *path, bool inlines, GError **error)
{
    struct image *const image = image_open(path, error);
    if (!image)
        return NULL;

    g_autoptr(program_t) program = g_new0(struct program, 1);
    program->image = image;
    program->names = names_new();
    program->symtab = symtab_new(image);
    program->debug_info = debug_info_new(image, program->names);
    program->cfi = cfi_open(image);
    program->inlines = inlines;
    program->anchor = symtab_named(program->symtab, "tkp_anchor");
    program->sites = g_ptr_array_new_with_free_func(g_free);
    program->by_address = g_hash_table_new(NULL, NULL);
    program->readings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    program->places = g_array_new(false, false, sizeof(struct place));
    add_markers(program);

    if (symtab_is_empty(program->symtab)) {
        (void)FAIL(error, "%s has no symbols. Give the ELF file as it was before it was stripped.",
                   path);
        return NULL;
    }
    return g_steal_pointer(&program);
}

void program_close(struct program *program)
{
    g_array_unref(program->places);
    g_hash_table_unref(program->readings);
    g_hash_table_unref(program->by_address);
    g_ptr_array_unref(program->sites);
    cfi_close(&program->cfi);
    debug_info_free(program->debug_info);
    symtab_free(program->symtab);
    names_free(program->names);
    image_close(program->image);
    g_free(program);
}

const char *program_path(const struct program *program)
{
    return program->image->path;
}

struct names *program_names(const struct program *program)
{
    return program->names;
}

const struct site *program_marker(const struct program *program, enum marker marker)
{
    return g_ptr_array_index(program->sites, marker);
}

/* ---- Identity -------------------------------------------------------------------------------- */

#define REMEDY "Give the ELF file of the very build that ran."

static bool check_build_id(const struct image *image, const struct header *header, GError **error)
{
    g_autofree char *ran = hex_text(header->build_id, header->build_id_size);
    g_autofree char *given = hex_text(image->build_id, image->build_id_size);
    if (g_str_equal(ran, given))
        return true;
    return FAIL(error,
                "%s is not the program that was profiled: the capture has build id %s, and the ELF "
                "file has %s. " REMEDY,
                image->path, ran, *given ? given : "none");
}

static bool check_code(const struct image *image, const struct header *header, uint64_t bias,
                       GError **error)
{
    const struct code_range *const range = &header->ranges[0];
    const uint8_t *const code = image_bytes(image, range->start - bias, range->size);
    const uint32_t crc = code ? (uint32_t)crc32_z(0, code, range->size) : 0;
    if (code && crc == header->code_crc)
        return true;
    return FAIL(error,
                "%s is not the program that was profiled: the capture has no build id and the code "
                "checksum %08x, and the ELF file has %08x. " REMEDY
                " If code is patched as it runs, give tkp_init() a build id.",
                image->path, header->code_crc, crc);
}

bool program_attach(struct program *program, const struct header *header, GError **error)
{
    const struct image *const image = program->image;
    const uint64_t bias = program->anchor ? header->anchor - program->anchor->start : 0;
    if (header->build_id_size ? !check_build_id(image, header, error)
                              : !check_code(image, header, bias, error))
        return false;
    program->bias = bias;
    return true;
}

/* ---- Sites ----------------------------------------------------------------------------------- */

/* The instructions have the last word where they can be read, because CFI is silent on three
 * things: clang 14 describes neither epilogues nor the inside of prologues, and no compiler says
 * whether a saved x29 or x30 has since been put to other use. */
static struct frame_rule find_rule(struct program *program, const struct symbol *symbol,
                                   uint64_t address)
{
    struct frame_rule rule = cfi_rule(&program->cfi, address);
    const uint8_t *const instruction = image_bytes(program->image, address, A64_SIZE);
    rule.is_call = instruction && a64_decode(instruction).flow == A64_CALL;
    if (!symbol || !symbol->is_entry)
        return rule;

    struct reading *reading = g_hash_table_lookup(program->readings, symbol);
    if (!reading) {
        const uint64_t size = symbol->end - symbol->start;
        const uint8_t *const code = image_bytes(program->image, symbol->start, size);
        reading = reading_new(code, code ? size / A64_SIZE : 0);
        g_hash_table_insert(program->readings, (gpointer)symbol, reading);
    }
    reading_apply(reading, (address - symbol->start) / A64_SIZE, &rule);
    return rule;
}

static struct site *new_site(struct program *program, uint64_t address)
{
    const struct symbol *const symbol = symtab_at(program->symtab, address);
    GArray *const places = g_array_set_size(program->places, 0);
    debug_info_places(program->debug_info, address, places);
    struct place *const outermost = &g_array_index(places, struct place, places->len - 1);
    if (!outermost->function)
        outermost->function = symbol ? names_function(program->names, symbol->name, NULL, 0)
                                     : program_marker(program, MARKER_UNKNOWN)->places[0].function;

    struct site *const site = program->inlines
                                  ? add_site(program, (struct place *)places->data, places->len)
                                  : add_site(program, outermost, 1);
    site->address = address;
    site->rule = find_rule(program, symbol, address);
    site->in_entry = symbol && symbol->start == program->image->entry;
    return site;
}

const struct site *program_site(struct program *program, uint64_t address)
{
    if (address == ADDRESS_UNKNOWN)
        return program_marker(program, MARKER_UNKNOWN);
    address -= program->bias;
    struct site *site = g_hash_table_lookup(program->by_address, GSIZE_TO_POINTER(address));
    if (!site) {
        site = new_site(program, address);
        g_hash_table_insert(program->by_address, GSIZE_TO_POINTER(address), site);
    }
    return site;
}

const struct site *program_call_site(struct program *program, uint64_t return_address)
{
    return program_site(program, return_address == ADDRESS_UNKNOWN ? ADDRESS_UNKNOWN
                                                                   : return_address - A64_SIZE);
}
