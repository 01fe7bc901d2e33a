#include "symtab.h"

#include <string.h>

#include "intervals.h"

struct entry {
    struct symbol symbol;
    bool sized;
    bool global;
};

struct symtab {
    GArray *entries;
    GArray *intervals;
};

static void add_symbol(GArray *entries, Elf *elf, const GElf_Sym *symbol, const char *name)
{
    const int type = GELF_ST_TYPE(symbol->st_info);
    GElf_Shdr section;
    /* $x and $d only mark where code and data begin. */
    if (!name || !*name || *name == '$' || (type != STT_FUNC && type != STT_NOTYPE) ||
        symbol->st_shndx >= SHN_LORESERVE ||
        !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) ||
        !(section.sh_flags & SHF_EXECINSTR) ||
        symbol->st_value - section.sh_addr >= section.sh_size)
        return;

    const bool global = GELF_ST_BIND(symbol->st_info) != STB_LOCAL;
    const struct entry entry = {
        .symbol.name = name,
        .symbol.start = symbol->st_value,
        .symbol.end = symbol->st_size ? symbol->st_value + symbol->st_size
                                      : section.sh_addr + section.sh_size,
        .symbol.is_entry = (type == STT_FUNC || global) && !strstr(name, ".cold"),
        .sized = symbol->st_size != 0,
        .global = global,
    };
    g_array_append_val(entries, entry);
}

static void add_table(GArray *entries, Elf *elf, GElf_Word type)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != type)
            continue;
        Elf_Data *const data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(data, i, &symbol); i++)
            add_symbol(entries, elf, &symbol, elf_strptr(elf, header.sh_link, symbol.st_name));
    }
}

/* The linker's stubs for calls into libraries have no symbols. */
static void add_plt(GArray *entries, Elf *elf)
{
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *const name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && (g_str_has_prefix(name, ".plt") || g_str_equal(name, ".iplt"))) {
            const struct entry entry = {.symbol = {"(plt)", header.sh_addr,
                                                   header.sh_addr + header.sh_size, .is_plt = true},
                                        .sized = true};
            g_array_append_val(entries, entry);
        }
    }
}

/* By address, and of aliases first the one that a program would call: `free` before `__free`. */
static gint by_preference(gconstpointer left, gconstpointer right)
{
    const struct entry *const a = left;
    const struct entry *const b = right;
    if (a->symbol.start != b->symbol.start)
        return a->symbol.start < b->symbol.start ? -1 : 1;
    if (a->sized != b->sized)
        return b->sized - a->sized;
    const int underscores = (int)strspn(a->symbol.name, "_") - (int)strspn(b->symbol.name, "_");
    if (underscores)
        return underscores;
    return a->global != b->global ? b->global - a->global : strcmp(a->symbol.name, b->symbol.name);
}

/* A symbol with no size reaches to the next one, unless it is a label within one that has a size.
 */
static void index_entries(struct symtab *symtab)
{
    g_array_sort(symtab->entries, by_preference);
    struct entry *const entries = (struct entry *)symtab->entries->data;
    const guint count = symtab->entries->len;
    uint64_t covered = 0;
    for (guint i = 0, next; i < count; i = next) {
        struct symbol *const symbol = &entries[i].symbol;
        for (next = i + 1; next < count && entries[next].symbol.start == symbol->start;)
            next++;
        if (entries[i].sized)
            covered = MAX(covered, symbol->end);
        else if (symbol->start < covered)
            continue;
        else if (next < count)
            symbol->end = MIN(symbol->end, entries[next].symbol.start);
        intervals_add(symtab->intervals, symbol->start, symbol->end, symbol);
    }
    intervals_index(symtab->intervals);
}

struct symtab *symtab_new(const struct image *image)
{
    struct symtab *const symtab = g_new(struct symtab, 1);
    symtab->entries = g_array_new(false, false, sizeof(struct entry));
    symtab->intervals = intervals_new();
    add_table(symtab->entries, image->elf, SHT_SYMTAB);
    if (symtab_is_empty(symtab) && image->debug)
        add_table(symtab->entries, image->debug->elf, SHT_SYMTAB);
    if (symtab_is_empty(symtab))
        add_table(symtab->entries, image->elf, SHT_DYNSYM);
    if (!symtab_is_empty(symtab))
        add_plt(symtab->entries, image->elf);
    index_entries(symtab);
    return symtab;
}

void symtab_free(struct symtab *symtab)
{
    g_array_unref(symtab->entries);
    g_array_unref(symtab->intervals);
    g_free(symtab);
}

bool symtab_is_empty(const struct symtab *symtab)
{
    return symtab->entries->len == 0;
}

const struct symbol *symtab_at(const struct symtab *symtab, uint64_t address)
{
    return intervals_find(symtab->intervals, address);
}

const struct symbol *symtab_named(const struct symtab *symtab, const char *name)
{
    for (guint i = 0; i < symtab->entries->len; i++) {
        const struct symbol *const symbol = &g_array_index(symtab->entries, struct entry, i).symbol;
        if (g_str_equal(symbol->name, name))
            return symbol;
    }
    return NULL;
}
