#include "debug_info.h"

#include <dwarf.h>

#include "intervals.h"

/* Deeper than any compiler nests, and shallow enough for the recursion in index_children(). */
#define NESTING_MAX 500

/* DW_AT_GNU_discriminator, for which dwarf.h has no name. */
#define AT_DISCRIMINATOR 0x2136

/* A function's own code, or a copy of it inlined into `caller`. */
struct scope {
    Dwarf_Die die;
    struct scope *caller;
    const struct function *function; /* this and `call` are read when first needed */
    struct place call;
    unsigned discriminator;
};

struct unit {
    Dwarf_Die die;
    GArray *intervals; /* of its scopes; NULL until needed */
    GHashTable *paths; /* libdw's file names to full ones */
};

struct debug_info {
    struct names *names;
    GPtrArray *units;
    GPtrArray *scopes;
    GArray *intervals; /* of the units */
};

/* Returns whether there were any. Linkers leave the ranges of code that they discard at 0 or 1. */
static bool add_ranges(GArray *intervals, Dwarf_Die *die, void *value)
{
    const guint before = intervals->len;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (start > 1)
            intervals_add(intervals, start, end, value);
    return intervals->len > before;
}

static void free_unit(gpointer data)
{
    struct unit *const unit = data;
    g_clear_pointer(&unit->intervals, g_array_unref);
    g_clear_pointer(&unit->paths, g_hash_table_unref);
    g_free(unit);
}

struct debug_info *debug_info_new(const struct image *image, struct names *names)
{
    struct debug_info *const info = g_new(struct debug_info, 1);
    info->names = names;
    info->units = g_ptr_array_new_with_free_func(free_unit);
    info->scopes = g_ptr_array_new_with_free_func(g_free);
    info->intervals = intervals_new();

    /* Not .debug_aranges, which clang does not write. */
    Dwarf_Die die;
    for (Dwarf_CU *cu = NULL;
         dwarf_get_units(image->dwarf, cu, &cu, NULL, NULL, &die, NULL) == 0;) {
        struct unit *const unit = g_new0(struct unit, 1);
        unit->die = die;
        g_ptr_array_add(info->units, unit);
        add_ranges(info->intervals, &die, unit);
    }
    intervals_index(info->intervals);
    return info;
}

void debug_info_free(struct debug_info *info)
{
    g_ptr_array_unref(info->units);
    g_ptr_array_unref(info->scopes);
    g_array_unref(info->intervals);
    g_free(info);
}

static void index_children(struct debug_info *info, struct unit *unit, Dwarf_Die *parent,
                           struct scope *within, unsigned nesting)
{
    Dwarf_Die die;
    if (nesting == NESTING_MAX || dwarf_child(parent, &die) != 0)
        return;
    do {
        const int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram || (tag == DW_TAG_inlined_subroutine && within)) {
            struct scope *scope = g_new0(struct scope, 1);
            scope->die = die;
            scope->caller = tag == DW_TAG_subprogram ? NULL : within;
            if (add_ranges(unit->intervals, &die, scope) || scope->caller)
                g_ptr_array_add(info->scopes, scope);
            else
                g_clear_pointer(&scope, g_free);
            index_children(info, unit, &die, scope, nesting + 1);
        } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_namespace ||
                   tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
                   tag == DW_TAG_try_block || tag == DW_TAG_catch_block) {
            index_children(info, unit, &die, within, nesting + 1);
        }
    } while (dwarf_siblingof(&die, &die) == 0);
}

static void index_unit(struct debug_info *info, struct unit *unit)
{
    unit->intervals = intervals_new();
    unit->paths = g_hash_table_new(NULL, NULL);
    index_children(info, unit, &unit->die, NULL, 0);
    intervals_index(unit->intervals);
}

/* `name` is in the file table of `owner`, and may be relative to where that was compiled. */
static const char *full_path(struct debug_info *info, struct unit *unit, Dwarf_Die *owner,
                             const char *name)
{
    const char *path = g_hash_table_lookup(unit->paths, name);
    if (path || !name)
        return path;
    Dwarf_Attribute attribute;
    const char *const folder = dwarf_formstring(dwarf_attr(owner, DW_AT_comp_dir, &attribute));
    g_autofree char *full = folder && g_path_is_absolute(folder)
                                ? g_canonicalize_filename(name, folder)
                                : g_strdup(name);
    path = names_path(info->names, full);
    g_hash_table_insert(unit->paths, (gpointer)name, (gpointer)path);
    return path;
}

/* dwarf_decl_file() takes index 0 for "none", but in DWARF 5 it is the unit's own file. */
static const char *file_attribute(struct debug_info *info, struct unit *unit, Dwarf_Die *die,
                                  unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Half version;
    Dwarf_Die owner;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &owner, &version, NULL, NULL, NULL, NULL, NULL) ||
        (index == 0 && version < 5) || dwarf_getsrcfiles(&owner, &files, NULL) != 0)
        return NULL;
    return full_path(info, unit, &owner, dwarf_filesrc(files, index, NULL, NULL));
}

static unsigned line_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &line) ? 0 : (unsigned)line;
}

static void read_scope(struct debug_info *info, struct unit *unit, struct scope *scope)
{
    Dwarf_Die *const die = &scope->die;
    const char *name = dwarf_diename(die);
    Dwarf_Attribute attribute;
    const char *linkage =
        dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    if (!linkage) /* as DWARF before version 4 has it */
        linkage = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute));
    name = name ? name : linkage ? linkage : "(unknown)";
    scope->function = names_linked(info->names, name, linkage ? linkage : name,
                                   file_attribute(info, unit, die, DW_AT_decl_file),
                                   line_attribute(die, DW_AT_decl_line));
    if (scope->caller) {
        scope->call.file = file_attribute(info, unit, die, DW_AT_call_file);
        scope->call.line = line_attribute(die, DW_AT_call_line);
        scope->discriminator = line_attribute(die, AT_DISCRIMINATOR);
    }
}

static struct place line_at(struct debug_info *info, struct unit *unit, uint64_t address,
                            unsigned *discriminator)
{
    Dwarf_Line *const line = dwarf_getsrc_die(&unit->die, address);
    int number = 0;
    if (!line || dwarf_lineno(line, &number) != 0)
        return (struct place){0};
    dwarf_linediscriminator(line, discriminator);
    return (struct place){.file =
                              full_path(info, unit, &unit->die, dwarf_linesrc(line, NULL, NULL)),
                          .line = (unsigned)number};
}

void debug_info_places(struct debug_info *info, uint64_t address, GArray *places,
                       GArray *discriminators)
{
    struct unit *const unit = intervals_find(info->intervals, address);
    struct place place = {0};
    unsigned discriminator = 0;
    struct scope *scope = NULL;
    if (unit) {
        if (!unit->intervals)
            index_unit(info, unit);
        place = line_at(info, unit, address, &discriminator);
        scope = intervals_find(unit->intervals, address);
    }
    g_array_append_val(discriminators, discriminator);
    if (!scope)
        g_array_append_val(places, place);
    for (; scope; scope = scope->caller) {
        if (!scope->function)
            read_scope(info, unit, scope);
        place.function = scope->function;
        g_array_append_val(places, place);
        place = scope->call;
        if (scope->caller)
            g_array_append_val(discriminators, scope->discriminator);
    }
}
