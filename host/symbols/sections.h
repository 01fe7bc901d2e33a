/* The sections of DWARF in an ELF file.
 *
 * Where they are compressed, libdw would unpack each of them whole, and for glibc that takes longer
 * than all the rest of a report. Here those that tickprof never reads stay as they are, and the two
 * largest of the others are unpacked only as far as the last unit that was asked for. */
#ifndef HOST_SECTIONS_H
#define HOST_SECTIONS_H

#include <gelf.h>

#include "bytes.h"

/* Of any section, and fills in its header. NULL if it is damaged. */
const char *section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header);

struct sections;

/* Comes before dwarf_begin_elf(). libdw then finds the sections plain, and .debug_info ending where
 * the unpacking has come to. */
struct sections *sections_open(Elf *elf);
void sections_close(struct sections *sections);

void sections_unpack_all(struct sections *sections);

/* The section whose name has this ending, from `offset` on, and at least to the end of the unit
 * that starts there. `elf` may also be a file that libdw opened itself. */
struct bytes sections_read(struct sections *sections, Elf *elf, const char *ending,
                           uint64_t offset);

#endif
