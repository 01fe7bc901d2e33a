/* .debug_aranges is read here, since dwarf_getaranges() opens every unit and so needs all of them
 * unpacked. The units that it does not list, as none of clang's are, wait until an address is in no
 * other: on the way to a unit's own ranges, libdw reads all its abbreviations. */
#include "units.h"

#include "intervals.h"
#include "sections.h"
#include "shortcut.h"

#define BYTES_A_GROUP (1 << 20)

/* Listed units that lie close together, and share a shortcut. */
struct group {
    uint64_t start;
    Dwarf *shortcut; /* NULL until needed, or if there is none */
};

struct unit {
    uint64_t offset;     /* of its header */
    struct group *group; /* or NULL */
    Dwarf_Die die;       /* with no `cu` until needed */
};

struct units {
    const struct image *image;
    GPtrArray *all, *groups;
    GArray *listed;   /* intervals */
    GArray *unlisted; /* likewise; NULL until needed */
};

/* Linkers leave the ranges of code that they discard at 0 or 1. */
static void add_range(GArray *intervals, uint64_t start, uint64_t end, void *value)
{
    if (start > 1)
        intervals_add(intervals, start, end, value);
}

void add_ranges(GArray *intervals, Dwarf_Die *die, void *value)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        add_range(intervals, start, end, value);
}

static struct unit *add_unit(struct units *units, uint64_t offset)
{
    struct unit *const unit = g_new0(struct unit, 1);
    unit->offset = offset;
    g_ptr_array_add(units->all, unit);
    return unit;
}

static struct group *group_of(struct units *units, uint64_t offset)
{
    GPtrArray *const groups = units->groups;
    struct group *group = groups->len ? groups->pdata[groups->len - 1] : NULL;
    if (!group || offset >= group->start + BYTES_A_GROUP) {
        group = g_memdup2(&(struct group){offset, NULL}, sizeof *group);
        g_ptr_array_add(groups, group);
    }
    return offset >= group->start ? group : NULL;
}

static void free_group(gpointer group)
{
    dwarf_end(((struct group *)group)->shortcut);
    g_free(group);
}

static struct bytes read_section(const struct image *image, const char *ending, uint64_t offset)
{
    return sections_read(image->sections, dwarf_getelf(image->dwarf), ending, offset);
}

/* One unit's ranges, as section 6.1.2 of DWARF 5 gives them. */
static void read_set(struct units *units, struct bytes *rest)
{
    const uint8_t *const first = rest->at;
    size_t offset_size;
    struct bytes in = take_unit(rest, &offset_size);
    const uint64_t version = fixed(&in, 2);
    const uint64_t offset = fixed(&in, offset_size);
    const uint64_t address_size = fixed(&in, 1);
    const uint64_t selector_size = fixed(&in, 1);
    if (version != 2 || address_size != 8 || selector_size != 0)
        return;
    take(&in, (uint64_t)(first - in.at) % 16); /* padding, to a multiple of a range's size */
    if (left(&in) <= 16)                       /* only the zeros that end it */
        return;
    struct unit *const unit = add_unit(units, offset);
    unit->group = group_of(units, offset);
    while (left(&in)) {
        const uint64_t start = fixed(&in, 8);
        add_range(units->listed, start, start + fixed(&in, 8), unit);
    }
}

struct units *units_new(const struct image *image)
{
    struct units *const units = g_new(struct units, 1);
    *units = (struct units){image, g_ptr_array_new_with_free_func(g_free),
                            g_ptr_array_new_with_free_func(free_group), intervals_new(), NULL};
    for (struct bytes rest = read_section(image, "debug_aranges", 0); left(&rest);)
        read_set(units, &rest);
    intervals_index(units->listed);
    return units;
}

void units_free(struct units *units)
{
    g_ptr_array_unref(units->all);
    g_ptr_array_unref(units->groups);
    g_array_unref(units->listed);
    g_clear_pointer(&units->unlisted, g_array_unref);
    g_free(units);
}

static Dwarf_Die *open_unit(const struct image *image, struct unit *unit)
{
    if (unit->die.cu)
        return &unit->die;
    read_section(image, "debug_info", unit->offset);
    struct group *const group = unit->group;
    if (group && !group->shortcut)
        group->shortcut = shortcut_open(image, group->start);
    Dwarf *const dwarf = group && group->shortcut ? group->shortcut : image->dwarf;
    Dwarf_Off next;
    size_t header_size;
    return dwarf_nextcu(dwarf, unit->offset, &next, &header_size, NULL, NULL, NULL) == 0
               ? dwarf_offdie(dwarf, unit->offset + header_size, &unit->die)
               : NULL;
}

static void index_unlisted(struct units *units)
{
    const struct image *const image = units->image;
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < units->all->len; i++)
        g_hash_table_add(listed, GSIZE_TO_POINTER(((struct unit *)units->all->pdata[i])->offset));

    sections_unpack_all(image->sections);
    units->unlisted = intervals_new();
    for (Dwarf_Off offset = 0, next;
         dwarf_nextcu(image->dwarf, offset, &next, NULL, NULL, NULL, NULL) == 0; offset = next) {
        if (g_hash_table_contains(listed, GSIZE_TO_POINTER(offset)))
            continue;
        struct unit *const unit = add_unit(units, offset);
        if (open_unit(image, unit))
            add_ranges(units->unlisted, &unit->die, unit);
    }
    intervals_index(units->unlisted);
}

Dwarf_Die *units_find(struct units *units, uint64_t address)
{
    struct unit *unit = intervals_find(units->listed, address);
    if (!unit && !units->unlisted)
        index_unlisted(units);
    unit = unit ? unit : intervals_find(units->unlisted, address);
    return unit ? open_unit(units->image, unit) : NULL;
}

Dwarf_Die units_in_whole(struct units *units, Dwarf_Die die)
{
    if (dwarf_getelf(dwarf_cu_getdwarf(die.cu)) != dwarf_getelf(units->image->dwarf))
        return die; /* it is in a .dwo file */
    sections_unpack_all(units->image->sections);
    Dwarf_Die same;
    return dwarf_offdie(units->image->dwarf, dwarf_dieoffset(&die), &same) ? same : die;
}
