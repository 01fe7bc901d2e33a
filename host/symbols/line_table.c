#include "line_table.h"

#include "intervals.h"

struct line_table {
    GPtrArray *files;
    struct bytes program, operand_counts;
    unsigned instruction_size, line_range, opcode_base;
    int line_base;
    GArray *marks;        /* NULL until needed */
    GArray *intervals;    /* of the sequences; likewise */
    GPtrArray *sequences; /* likewise */
};

/* The state of the line program, just after a row. */
struct machine {
    struct line row;
    const uint8_t *at;
};

/* Lines at rising addresses, with no gap. */
struct sequence {
    guint first, count; /* of the marks */
};

/* ---- The header ------------------------------------------------------------------------------ */

struct header {
    Dwarf_Die *unit;
    struct bytes in;
    size_t offset_size;
    GPtrArray *folders;
    struct bytes strings, line_strings; /* whole sections */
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
        strings = form == DW_FORM_strp ? header->strings : header->line_strings;
        take(&strings, fixed(in, header->offset_size));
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

struct line_table *line_table_new(struct sections *sections, Dwarf_Die *unit)
{
    struct line_table *const table = g_new0(struct line_table, 1);
    table->files = g_ptr_array_new_with_free_func(g_free);
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0)
        return table;

    Elf *const elf = dwarf_getelf(dwarf_cu_getdwarf(unit->cu));
    struct bytes rest = sections_read(sections, elf, "debug_line", offset);
    size_t offset_size;
    struct bytes all = take_unit(&rest, &offset_size);
    const uint64_t version = fixed(&all, 2);
    if (version < 2 || version > 5)
        return table;
    take(&all, version == 5 ? 2 : 0); /* the sizes of an address and a segment selector */

    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    struct header header = {unit,
                            take(&all, fixed(&all, offset_size)),
                            offset_size,
                            folders,
                            sections_read(sections, elf, "debug_str", 0),
                            sections_read(sections, elf, "debug_line_str", 0)};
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
    g_clear_pointer(&table->marks, g_array_unref);
    g_clear_pointer(&table->intervals, g_array_unref);
    g_clear_pointer(&table->sequences, g_ptr_array_unref);
    g_free(table);
}

const char *line_table_file(const struct line_table *table, uint64_t index)
{
    return index < table->files->len ? table->files->pdata[index] : NULL;
}

/* ---- The program ----------------------------------------------------------------------------- */

/* To store every row costs more than to run a few again, so the machine is kept at intervals. */
#define BYTES_A_MARK 64

enum outcome {
    NOTHING,
    ROW,
    SEQUENCE_END,
};

static inline enum outcome run_extended(struct line *row, struct bytes in)
{
    const uint64_t opcode = fixed(&in, 1);
    if (opcode == DW_LNE_set_address)
        row->address = fixed(&in, left(&in));
    else if (opcode == DW_LNE_set_discriminator)
        row->discriminator = (unsigned)leb128(&in, false);
    return opcode == DW_LNE_end_sequence ? SEQUENCE_END : NOTHING;
}

G_ALWAYS_INLINE static inline enum outcome
run_standard(const struct line_table *table, struct line *row, unsigned opcode, struct bytes *in)
{
    switch (opcode) {
    case 0:
        return run_extended(row, take(in, leb128(in, false)));
    case DW_LNS_copy:
        return ROW;
    case DW_LNS_advance_pc:
        row->address += leb128(in, false) * table->instruction_size;
        break;
    case DW_LNS_advance_line:
        row->number += (unsigned)leb128(in, true);
        break;
    case DW_LNS_set_file:
        row->file = (unsigned)leb128(in, false);
        break;
    case DW_LNS_set_column:
        leb128(in, false);
        break;
    case DW_LNS_negate_stmt:
        break;
    case DW_LNS_const_add_pc:
        row->address +=
            (uint64_t)((255 - table->opcode_base) / table->line_range) * table->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += fixed(in, 2);
        break;
    default:
        for (unsigned i = 0;
             opcode <= left(&table->operand_counts) && i < table->operand_counts.at[opcode - 1];
             i++)
            leb128(in, false);
    }
    return NOTHING;
}

/* Runs on to the next row. NOTHING is the program's end. */
G_ALWAYS_INLINE static inline enum outcome run(const struct line_table *table,
                                               struct machine *machine)
{
    struct line *const row = &machine->row;
    struct bytes in = {machine->at, table->program.end};
    enum outcome outcome = NOTHING;
    row->discriminator = 0;
    while (outcome == NOTHING && left(&in)) {
        const unsigned opcode = *in.at++;
        if (opcode < table->opcode_base) {
            outcome = run_standard(table, row, opcode, &in);
            continue;
        }
        const unsigned special = opcode - table->opcode_base;
        row->address += (uint64_t)(special / table->line_range) * table->instruction_size;
        row->number += (unsigned)table->line_base + special % table->line_range;
        outcome = ROW;
    }
    machine->at = in.at;
    return outcome;
}

/* Gives where the next one begins. */
static const uint8_t *index_sequence(struct line_table *table, const uint8_t *start)
{
    GArray *const marks = table->marks;
    const guint first = marks->len;
    struct machine machine = {{.file = 1, .number = 1}, start};
    enum outcome outcome;
    for (const uint8_t *marked = NULL; (outcome = run(table, &machine)) == ROW;) {
        if (marked && machine.at - marked < BYTES_A_MARK)
            continue;
        const struct machine mark = machine;
        g_array_append_val(marks, mark);
        marked = machine.at;
    }
    if (outcome == SEQUENCE_END && marks->len > first) {
        struct sequence *const sequence = g_new(struct sequence, 1);
        *sequence = (struct sequence){first, marks->len - first};
        g_ptr_array_add(table->sequences, sequence);
        intervals_add(table->intervals, g_array_index(marks, struct machine, first).row.address,
                      machine.row.address, sequence);
    }
    return machine.at;
}

static void index_program(struct line_table *table)
{
    table->marks = g_array_new(false, false, sizeof(struct machine));
    table->intervals = intervals_new();
    table->sequences = g_ptr_array_new_with_free_func(g_free);
    for (const uint8_t *at = table->program.at; at != table->program.end;)
        at = index_sequence(table, at);
    intervals_index(table->intervals);
}

bool line_table_find(struct line_table *table, uint64_t address, struct line *line)
{
    if (!table->marks)
        index_program(table);
    const struct sequence *const sequence = intervals_find(table->intervals, address);
    if (!sequence)
        return false;
    const struct machine *mark = &g_array_index(table->marks, struct machine, sequence->first);
    for (size_t count = sequence->count; count > 1; count -= count / 2)
        mark += mark[count / 2].row.address <= address ? count / 2 : 0;

    /* Of rows at one address, only the last has any code. */
    struct machine machine = *mark;
    do
        *line = machine.row;
    while (run(table, &machine) == ROW && machine.row.address <= address);
    return true;
}
