#include "line_table.h"

#include <dwarf.h>
#include <gelf.h>
#include <stdbool.h>
#include <string.h>

#include "intervals.h"

/* A read past the end gives 0 or "", and so does each after it. */
struct bytes {
    const uint8_t *at, *end;
};

struct line_table {
    GPtrArray *files;
    struct bytes program, operand_counts;
    unsigned instruction_size, line_range, opcode_base;
    int line_base;
    struct line *lines;   /* NULL until needed */
    GArray *intervals;    /* of the sequences; likewise */
    GPtrArray *sequences; /* likewise */
};

/* Lines at rising addresses, with no gap. */
struct sequence {
    const struct line *first;
    size_t count;
};

static size_t left(const struct bytes *in)
{
    return (size_t)(in->end - in->at);
}

static struct bytes take(struct bytes *in, uint64_t size)
{
    const uint8_t *const start = in->at;
    in->at += MIN(size, left(in));
    return (struct bytes){start, in->at};
}

static uint64_t fixed(struct bytes *in, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size && left(in); i++)
        value |= (uint64_t)*in->at++ << 8 * i % 64;
    return value;
}

static inline uint64_t leb128(struct bytes *in, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const uint64_t byte = fixed(in, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return is_signed && byte & 0x40 ? value | ~UINT64_C(0x7f) << shift : value;
    }
    return value;
}

static const char *string(struct bytes *in)
{
    const size_t size = strnlen((const char *)in->at, left(in));
    const bool is_whole = size < left(in);
    const uint8_t *const text = take(in, size + 1).at;
    return is_whole ? (const char *)text : "";
}

/* From `offset` on. libdw has unpacked it, if it was compressed. */
static struct bytes section(Dwarf_Die *unit, const char *ending, uint64_t offset)
{
    static const uint8_t nothing[1];
    Elf *const elf = dwarf_getelf(dwarf_cu_getdwarf(unit->cu));
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *at = NULL; (at = elf_nextscn(elf, at));) {
        const char *const name =
            gelf_getshdr(at, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        const Elf_Data *const data =
            name && g_str_has_suffix(name, ending) ? elf_getdata(at, NULL) : NULL;
        if (data && data->d_buf && offset < data->d_size)
            return (struct bytes){(const uint8_t *)data->d_buf + offset,
                                  (const uint8_t *)data->d_buf + data->d_size};
    }
    return (struct bytes){nothing, nothing};
}

/* ---- The header ------------------------------------------------------------------------------ */

struct header {
    Dwarf_Die *unit;
    struct bytes in;
    size_t offset_size;
    GPtrArray *folders;
};

static char *in_folder(const struct header *header, uint64_t index, const char *name)
{
    const char *const folder = index < header->folders->len ? header->folders->pdata[index] : NULL;
    return folder && !g_path_is_absolute(name) ? g_strconcat(folder, "/", name, NULL)
                                               : g_strdup(name);
}

/* Before version 5, folder 0 is the unit's own, and there is no file 0. */
static void read_old_files(struct header *header, GPtrArray *files)
{
    struct bytes *const in = &header->in;
    Dwarf_Attribute attribute;
    g_ptr_array_add(header->folders, g_strdup(dwarf_formstring(
                                         dwarf_attr(header->unit, DW_AT_comp_dir, &attribute))));
    for (const char *name; *(name = string(in));)
        g_ptr_array_add(header->folders, g_strdup(name));
    g_ptr_array_add(files, NULL);
    for (const char *name; *(name = string(in));) {
        g_ptr_array_add(files, in_folder(header, leb128(in, false), name));
        leb128(in, false); /* its time */
        leb128(in, false); /* its size */
    }
}

/* Gives a number, or sets `*text`. An unknown form has no known size, so it ends the header. */
static uint64_t read_field(struct header *header, uint64_t form, const char **text)
{
    struct bytes *const in = &header->in;
    struct bytes strings;
    switch (form) {
    case DW_FORM_string:
        *text = string(in);
        return 0;
    case DW_FORM_line_strp:
    case DW_FORM_strp:
        strings = section(header->unit, form == DW_FORM_strp ? "debug_str" : "debug_line_str",
                          fixed(in, header->offset_size));
        *text = string(&strings);
        return 0;
    case DW_FORM_udata:
        return leb128(in, false);
    case DW_FORM_data1:
        return fixed(in, 1);
    case DW_FORM_data2:
        return fixed(in, 2);
    case DW_FORM_data4:
        return fixed(in, 4);
    case DW_FORM_data8:
        return fixed(in, 8);
    default:
        take(in, form == DW_FORM_data16  ? 16
                 : form == DW_FORM_block ? leb128(in, false)
                                         : UINT64_MAX);
        return 0;
    }
}

/* Version 5's list of folders, or of files. Each entry has the fields that its start names. */
static void read_entries(struct header *header, GPtrArray *entries)
{
    struct bytes *const in = &header->in;
    const uint64_t field_count = fixed(in, 1);
    const struct bytes first_field = *in;
    for (uint64_t i = 0; i < 2 * field_count; i++)
        leb128(in, false);
    for (uint64_t count = leb128(in, false); count && field_count && left(in); count--) {
        struct bytes fields = first_field;
        const char *name = "";
        uint64_t folder = UINT64_MAX;
        for (uint64_t i = 0; i < field_count; i++) {
            const uint64_t content = leb128(&fields, false);
            const char *text = "";
            const uint64_t number = read_field(header, leb128(&fields, false), &text);
            name = content == DW_LNCT_path ? text : name;
            folder = content == DW_LNCT_directory_index ? number : folder;
        }
        g_ptr_array_add(entries, *name ? in_folder(header, folder, name) : NULL);
    }
}

struct line_table *line_table_new(Dwarf_Die *unit)
{
    struct line_table *const table = g_new0(struct line_table, 1);
    table->files = g_ptr_array_new_with_free_func(g_free);
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0)
        return table;

    struct bytes rest = section(unit, "debug_line", offset);
    const uint64_t length = fixed(&rest, 4);
    const size_t offset_size = length == DWARF3_LENGTH_64_BIT ? 8 : 4;
    struct bytes all = take(&rest, offset_size == 8 ? fixed(&rest, 8) : length);
    const uint64_t version = fixed(&all, 2);
    if (version < 2 || version > 5)
        return table;
    take(&all, version == 5 ? 2 : 0); /* the sizes of an address and a segment selector */

    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    struct header header = {unit, take(&all, fixed(&all, offset_size)), offset_size, folders};
    table->instruction_size = (unsigned)fixed(&header.in, 1);
    take(&header.in, version >= 4 ? 2 : 1); /* the operations in one, and default_is_stmt */
    table->line_base = (int)(fixed(&header.in, 1) ^ 0x80) - 0x80;
    table->line_range = (unsigned)fixed(&header.in, 1);
    table->opcode_base = (unsigned)fixed(&header.in, 1);
    if (!table->line_range || !table->opcode_base)
        return table;
    table->operand_counts = take(&header.in, table->opcode_base - 1);
    table->program = all;
    if (version < 5) {
        read_old_files(&header, table->files);
    } else {
        read_entries(&header, folders);
        read_entries(&header, table->files);
    }
    return table;
}

void line_table_free(struct line_table *table)
{
    g_ptr_array_unref(table->files);
    g_free(table->lines);
    g_clear_pointer(&table->intervals, g_array_unref);
    g_clear_pointer(&table->sequences, g_ptr_array_unref);
    g_free(table);
}

const char *line_table_file(const struct line_table *table, uint64_t index)
{
    return index < table->files->len ? table->files->pdata[index] : NULL;
}

/* ---- The program ----------------------------------------------------------------------------- */

#define FIRST_LINE ((struct line){.file = 1, .number = 1})

struct machine {
    struct line_table *table;
    struct line now;
    struct line *first, *end; /* of this sequence */
};

/* Of rows at one address, only the last has any code. */
static inline void add_row(struct machine *machine)
{
    machine->end -=
        machine->end > machine->first && machine->end[-1].address == machine->now.address;
    *machine->end++ = machine->now;
    machine->now.discriminator = 0;
}

static void end_sequence(struct machine *machine)
{
    struct line_table *const table = machine->table;
    if (machine->end > machine->first) {
        struct sequence *const sequence = g_new(struct sequence, 1);
        *sequence = (struct sequence){machine->first, (size_t)(machine->end - machine->first)};
        g_ptr_array_add(table->sequences, sequence);
        intervals_add(table->intervals, machine->first->address, machine->now.address, sequence);
    }
    *machine = (struct machine){table, FIRST_LINE, machine->end, machine->end};
}

static void run_extended(struct machine *machine, struct bytes in)
{
    const uint64_t opcode = fixed(&in, 1);
    if (opcode == DW_LNE_end_sequence)
        end_sequence(machine);
    else if (opcode == DW_LNE_set_address)
        machine->now.address = fixed(&in, left(&in));
    else if (opcode == DW_LNE_set_discriminator)
        machine->now.discriminator = (unsigned)leb128(&in, false);
}

static void run_standard(struct machine *machine, unsigned opcode, struct bytes *in)
{
    const struct line_table *const table = machine->table;
    struct line *const now = &machine->now;
    switch (opcode) {
    case 0:
        run_extended(machine, take(in, leb128(in, false)));
        break;
    case DW_LNS_copy:
        add_row(machine);
        break;
    case DW_LNS_advance_pc:
        now->address += leb128(in, false) * table->instruction_size;
        break;
    case DW_LNS_advance_line:
        now->number += (unsigned)leb128(in, true);
        break;
    case DW_LNS_set_file:
        now->file = (unsigned)leb128(in, false);
        break;
    case DW_LNS_const_add_pc:
        now->address +=
            (uint64_t)((255 - table->opcode_base) / table->line_range) * table->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        now->address += fixed(in, 2);
        break;
    default:
        for (unsigned i = 0;
             opcode <= left(&table->operand_counts) && i < table->operand_counts.at[opcode - 1];
             i++)
            leb128(in, false);
    }
}

static void run_program(struct line_table *table)
{
    /* A row takes a byte or more. Pages that stay empty cost nothing. */
    table->lines = g_new(struct line, left(&table->program) + 1);
    table->intervals = intervals_new();
    table->sequences = g_ptr_array_new_with_free_func(g_free);
    struct machine machine = {table, FIRST_LINE, table->lines, table->lines};
    for (struct bytes in = table->program; in.at != in.end;) {
        const unsigned opcode = *in.at++;
        if (opcode < table->opcode_base) {
            run_standard(&machine, opcode, &in);
            continue;
        }
        const unsigned special = opcode - table->opcode_base;
        machine.now.address += (uint64_t)(special / table->line_range) * table->instruction_size;
        machine.now.number += (unsigned)table->line_base + special % table->line_range;
        add_row(&machine);
    }
    intervals_index(table->intervals);
}

const struct line *line_table_find(struct line_table *table, uint64_t address)
{
    if (!table->lines)
        run_program(table);
    const struct sequence *const sequence = intervals_find(table->intervals, address);
    if (!sequence)
        return NULL;
    const struct line *line = sequence->first;
    for (size_t count = sequence->count; count > 1; count -= count / 2)
        line += line[count / 2].address <= address ? count / 2 : 0;
    return line;
}
