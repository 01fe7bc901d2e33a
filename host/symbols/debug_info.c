#include "debug_info.h"

#include <dwarf.h>

#include "intervals.h"
#include "line_table.h"
#include "units.h"

/* Deeper than any compiler nests, and shallow enough for the recursion that indexes them. */
#define NESTING_MAX 500

/* As many as dwarf_attr_integrate() follows. */
#define ORIGINS_MAX 16

/* DW_AT_GNU_discriminator, for which dwarf.h has no name. */
#define AT_DISCRIMINATOR 0x2136

/* A function's own code, a copy of it inlined into `caller`, or a block of either. */
struct scope {
    Dwarf_Die die;
    struct scope *caller;
    const struct function *function; /* this and `call` are read when first needed */
    struct place call;
    unsigned discriminator;
    GArray *inner; /* the intervals of the scopes just inside it; NULL until needed */
};

struct unit {
    Dwarf_Die die;
    GArray *functions; /* the intervals of their scopes; NULL until needed */
    bool has_nested;   /* among those */
};

struct debug_info {
    struct names *names;
    struct sections *sections;
    struct units *finder;
    GHashTable *units;     /* by Dwarf_CU */
    GHashTable *skeletons; /* their entries, by the Dwarf_CU in the .dwo file */
    GPtrArray *scopes;
    GHashTable *tables; /* of lines, by Dwarf_CU */
    GHashTable *paths;  /* their names of files to full ones */
};

static void free_unit(gpointer data)
{
    struct unit *const unit = data;
    g_clear_pointer(&unit->functions, g_array_unref);
    g_free(unit);
}

static void free_scope(gpointer data)
{
    struct scope *const scope = data;
    g_clear_pointer(&scope->inner, g_array_unref);
    g_free(scope);
}

struct debug_info *debug_info_new(const struct image *image, struct names *names)
{
    struct debug_info *const info = g_new(struct debug_info, 1);
    info->names = names;
    info->sections = image->sections;
    info->finder = units_new(image);
    info->units = g_hash_table_new_full(NULL, NULL, NULL, free_unit);
    info->skeletons = g_hash_table_new(NULL, NULL);
    info->scopes = g_ptr_array_new_with_free_func(free_scope);
    info->tables = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)line_table_free);
    info->paths = g_hash_table_new(NULL, NULL);
    return info;
}

void debug_info_free(struct debug_info *info)
{
    units_free(info->finder);
    g_hash_table_unref(info->units);
    g_hash_table_unref(info->skeletons);
    g_ptr_array_unref(info->scopes);
    g_hash_table_unref(info->tables);
    g_hash_table_unref(info->paths);
    g_free(info);
}

/* With -gsplit-dwarf a unit is only a skeleton, with the lines. Its entries are in a .dwo file. */
static Dwarf_Die entries_of(struct debug_info *info, Dwarf_Die *unit)
{
    uint8_t type;
    Dwarf_Die split;
    if (dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) != 0 ||
        type != DW_UT_skeleton || !split.cu)
        return *unit;
    g_hash_table_insert(info->skeletons, split.cu, unit);
    return split;
}

static struct unit *find_unit(struct debug_info *info, uint64_t address)
{
    const Dwarf_Die *const die = units_find(info->finder, address);
    struct unit *unit = die ? g_hash_table_lookup(info->units, die->cu) : NULL;
    if (die && !unit) {
        unit = g_new0(struct unit, 1);
        unit->die = *die;
        g_hash_table_insert(info->units, die->cu, unit);
    }
    return unit;
}

static bool is_block(int tag)
{
    return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static struct scope *add_scope(struct debug_info *info, Dwarf_Die *die, struct scope *caller)
{
    struct scope *const scope = g_new0(struct scope, 1);
    scope->die = *die;
    scope->caller = caller;
    g_ptr_array_add(info->scopes, scope);
    return scope;
}

static bool first_child(Dwarf_Die *parent, Dwarf_Die *child, unsigned nesting)
{
    return nesting < NESTING_MAX && dwarf_child(parent, child) == 0;
}

static void index_inner(struct debug_info *info, GArray *intervals, Dwarf_Die *parent,
                        unsigned nesting)
{
    Dwarf_Die die;
    for (bool more = first_child(parent, &die, nesting); more;
         more = dwarf_siblingof(&die, &die) == 0) {
        const int tag = dwarf_tag(&die);
        if (tag != DW_TAG_inlined_subroutine && !is_block(tag))
            continue;
        const guint before = intervals->len;
        add_ranges(intervals, &die, add_scope(info, &die, NULL));
        if (intervals->len == before && is_block(tag))
            index_inner(info, intervals, &die, nesting + 1);
    }
}

static void index_functions(struct debug_info *info, struct unit *unit, Dwarf_Die *parent,
                            unsigned nesting)
{
    Dwarf_Die die;
    for (bool more = first_child(parent, &die, nesting); more;
         more = dwarf_siblingof(&die, &die) == 0) {
        const int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram &&
            (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges)))
            add_ranges(unit->functions, &die, add_scope(info, &die, NULL));
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine
                ? unit->has_nested
                : is_block(tag) || tag == DW_TAG_namespace || tag == DW_TAG_class_type ||
                      tag == DW_TAG_structure_type)
            index_functions(info, unit, &die, nesting + 1);
    }
}

/* Functions are seldom defined inside others, and to look there is most of the work. So that waits
 * until an address is in none of the rest. */
static struct scope *find_function(struct debug_info *info, struct unit *unit, uint64_t address)
{
    struct scope *scope = unit->functions ? intervals_find(unit->functions, address) : NULL;
    while (!scope && !unit->has_nested) {
        unit->has_nested = unit->functions != NULL;
        unit->functions = unit->functions ? g_array_set_size(unit->functions, 0) : intervals_new();
        Dwarf_Die entries = entries_of(info, &unit->die);
        index_functions(info, unit, &entries, 0);
        intervals_index(unit->functions);
        scope = intervals_find(unit->functions, address);
    }
    return scope;
}

/* The innermost. */
static struct scope *find_scope(struct debug_info *info, struct unit *unit, uint64_t address)
{
    struct scope *found = NULL;
    for (struct scope *scope = find_function(info, unit, address); scope;
         scope = intervals_find(scope->inner, address)) {
        if (!scope->inner) {
            scope->inner = intervals_new();
            index_inner(info, scope->inner, &scope->die, 0);
            intervals_index(scope->inner);
        }
        scope->caller = found;
        found = is_block(dwarf_tag(&scope->die)) ? found : scope;
    }
    return found;
}

static struct line_table *table_of(struct debug_info *info, Dwarf_Die *unit)
{
    struct line_table *table = g_hash_table_lookup(info->tables, unit->cu);
    if (!table)
        g_hash_table_insert(info->tables, unit->cu, table = line_table_new(info->sections, unit));
    return table;
}

static const char *full_path(struct debug_info *info, Dwarf_Die *unit, uint64_t file)
{
    const char *const name = line_table_file(table_of(info, unit), file);
    const char *path = g_hash_table_lookup(info->paths, name);
    if (path || !name)
        return path;
    Dwarf_Attribute attribute;
    const char *const folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    g_autofree char *full = folder && g_path_is_absolute(folder)
                                ? g_canonicalize_filename(name, folder)
                                : g_strdup(name);
    path = names_path(info->names, full);
    g_hash_table_insert(info->paths, (gpointer)name, (gpointer)path);
    return path;
}

/* The attribute may come from another unit, and is then an index into that one's files. */
static const char *file_attribute(struct debug_info *info, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die owner;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &owner, NULL, NULL, NULL, NULL, NULL, NULL))
        return NULL;
    Dwarf_Die *const skeleton = g_hash_table_lookup(info->skeletons, attribute.cu);
    return full_path(info, skeleton ? skeleton : &owner, index);
}

static unsigned line_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &line) ? 0 : (unsigned)line;
}

/* An entry takes attributes from others, and after LTO or dwz those can be in any unit. */
static bool leaves_its_unit(Dwarf_Die die)
{
    Dwarf_Attribute origin;
    for (unsigned i = 0; i < ORIGINS_MAX && (dwarf_attr(&die, DW_AT_abstract_origin, &origin) ||
                                             dwarf_attr(&die, DW_AT_specification, &origin));
         i++) {
        if (origin.form == DW_FORM_ref_addr || origin.form == DW_FORM_ref_sig8)
            return true;
        if (origin.form == DW_FORM_GNU_ref_alt || !dwarf_formref_die(&origin, &die))
            break;
    }
    return false;
}

static void read_scope(struct debug_info *info, struct scope *scope)
{
    Dwarf_Die own =
        leaves_its_unit(scope->die) ? units_in_whole(info->finder, scope->die) : scope->die;
    Dwarf_Die *const die = &own;
    const char *name = dwarf_diename(die);
    Dwarf_Attribute attribute;
    const char *linkage =
        dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    if (!linkage) /* as DWARF before version 4 has it */
        linkage = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute));
    name = name ? name : linkage ? linkage : "(unknown)";
    scope->function = names_linked(info->names, name, linkage ? linkage : name,
                                   file_attribute(info, die, DW_AT_decl_file),
                                   line_attribute(die, DW_AT_decl_line));
    if (scope->caller) {
        scope->call.file = file_attribute(info, die, DW_AT_call_file);
        scope->call.line = line_attribute(die, DW_AT_call_line);
        scope->discriminator = line_attribute(die, AT_DISCRIMINATOR);
    }
}

void debug_info_places(struct debug_info *info, uint64_t address, GArray *places,
                       GArray *discriminators)
{
    struct unit *const unit = find_unit(info, address);
    struct line line = {0};
    const bool has_line = unit && line_table_find(table_of(info, &unit->die), address, &line);
    struct place place = {NULL, has_line ? full_path(info, &unit->die, line.file) : NULL,
                          line.number};
    struct scope *scope = unit ? find_scope(info, unit, address) : NULL;
    g_array_append_val(discriminators, line.discriminator);
    if (!scope)
        g_array_append_val(places, place);
    for (; scope; scope = scope->caller) {
        if (!scope->function)
            read_scope(info, scope);
        place.function = scope->function;
        g_array_append_val(places, place);
        place = scope->call;
        if (scope->caller)
            g_array_append_val(discriminators, scope->discriminator);
    }
}
