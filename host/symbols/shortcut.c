#include "shortcut.h"

#include "sections.h"

/* libdw finds each unit by the length of the one before, which it reads once. So while it reads the
 * first unit's, that is made to reach to `start`. The file is mapped privately, and does not
 * change.
 */
Dwarf *shortcut_open(const struct image *image, uint64_t start)
{
    Elf *const elf = dwarf_getelf(image->dwarf);
    const struct bytes info = sections_read(image->sections, elf, "debug_info", 0);
    struct bytes rest = info;
    size_t offset_size;
    take_unit(&rest, &offset_size);
    if (offset_size != 4 || start >= MIN(left(&info), DWARF3_LENGTH_MIN_ESCAPE_CODE) ||
        info.at + start <= rest.at)
        return NULL;

    uint32_t length;
    void *const place = (void *)info.at;
    memcpy(&length, place, sizeof length);
    memcpy(place, &(uint32_t){GUINT32_TO_LE((uint32_t)(start - sizeof length))}, sizeof length);
    Dwarf *const dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    dwarf_get_units(dwarf, NULL, &(Dwarf_CU *){NULL}, NULL, NULL, NULL, NULL);
    memcpy(place, &length, sizeof length);
    if (dwarf)
        dwarf_setalt(dwarf, dwarf_getalt(image->dwarf)); /* or each would open dwz's file anew */
    return dwarf;
}
