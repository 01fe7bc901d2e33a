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
    GPtrArray *symbols;
    GHashTable *mappings; /* 'x' or 'd', by address */
    bool of_data;
};

static void add_symbol(struct symtab *symtab, Elf *elf, const GElf_Sym *symbol, const char *name,
                       const char *unit)
{
    const int type = GELF_ST_TYPE(symbol->st_info);
    const bool wanted = symtab->of_data ? type == STT_OBJECT && symbol->st_size
                                        : type == STT_FUNC || type == STT_NOTYPE;
    GElf_Shdr section;
    if (!name || !*name || !wanted || symbol->st_shndx >= SHN_LORESERVE ||
        !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) ||
        !(section.sh_flags & (symtab->of_data ? SHF_ALLOC : SHF_EXECINSTR)) ||
        symbol->st_value - section.sh_addr >= section.sh_size)
        return;

    const bool global = GELF_ST_BIND(symbol->st_info) != STB_LOCAL;
    const struct entry entry = {
        .symbol.name = name,
        .symbol.unit = global ? NULL : unit,
        .symbol.start = symbol->st_value,
        .symbol.end = symbol->st_size ? symbol->st_value + symbol->st_size
                                      : section.sh_addr + section.sh_size,
        .symbol.is_entry = (type == STT_FUNC || global) && !strstr(name, ".cold"),
        .sized = symbol->st_size != 0,
        .global = global,
    };
    g_array_append_val(symtab->entries, entry);
}

/* $x and $d only mark where code and data begin. Data that ends where it begins is none. */
static void add_mapping(struct symtab *symtab, uint64_t address, char kind)
{
    if (kind == 'x' || (kind == 'd' && !symtab_mapping(symtab, address)))
        g_hash_table_insert(symtab->mappings, GSIZE_TO_POINTER(address), GINT_TO_POINTER(kind));
}

/* Where assembly names no source, the linker gives the object's name, which may be a random one. */
static const char *unit_named(const char *name)
{
    return name && *name && !g_str_has_suffix(name, ".o") ? name : NULL;
}

static void add_table(struct symtab *symtab, Elf *elf, GElf_Word type)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != type)
            continue;
        Elf_Data *const data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        const char *unit = NULL;
        for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
            const char *const name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
                unit = unit_named(name);
            else if (name && *name == '$')
                add_mapping(symtab, symbol.st_value, name[1]);
            else
                add_symbol(symtab, elf, &symbol, name, unit);
        }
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
            const struct entry entry = {.symbol = {SYMBOL_PLT, NULL, header.sh_addr,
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
        g_ptr_array_add(symtab->symbols, symbol);
    }
    intervals_index(symtab->intervals);
}

static struct symtab *read_symtab(const struct image *image, bool of_data)
{
    struct symtab *const symtab = g_new(struct symtab, 1);
    symtab->entries = g_array_new(false, false, sizeof(struct entry));
    symtab->intervals = intervals_new();
    symtab->symbols = g_ptr_array_new();
    symtab->mappings = g_hash_table_new(NULL, NULL);
    symtab->of_data = of_data;
    add_table(symtab, image->elf, SHT_SYMTAB);
    if (symtab_is_empty(symtab) && image->debug)
        add_table(symtab, image->debug->elf, SHT_SYMTAB);
    if (symtab_is_empty(symtab))
        add_table(symtab, image->elf, SHT_DYNSYM);
    if (!symtab_is_empty(symtab) && !of_data)
        add_plt(symtab->entries, image->elf);
    index_entries(symtab);
    return symtab;
}

struct symtab *symtab_new(const struct image *image)
{
    return read_symtab(image, false);
}

struct symtab *symtab_new_of_data(const struct image *image)
{
    return read_symtab(image, true);
}

void symtab_free(struct symtab *symtab)
{
    g_hash_table_unref(symtab->mappings);
    g_ptr_array_unref(symtab->symbols);
    g_array_unref(symtab->entries);
    g_array_unref(symtab->intervals);
    g_free(symtab);
}

void symtab_set_in_library(struct symtab *symtab)
{
    for (guint i = 0; i < symtab->entries->len; i++)
        g_array_index(symtab->entries, struct entry, i).symbol.in_library = true;
}

const GPtrArray *symtab_symbols(const struct symtab *symtab)
{
    return symtab->symbols;
}

int symtab_mapping(const struct symtab *symtab, uint64_t address)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(symtab->mappings, GSIZE_TO_POINTER(address)));
}

void symbols_link_namesakes(const GPtrArray *symbols)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < symbols->len; i++) {
        struct symbol *const symbol = symbols->pdata[i];
        struct symbol *const first = g_hash_table_lookup(firsts, symbol->name);
        symbol->namesake = first ? first->namesake : symbol;
        if (first)
            first->namesake = symbol;
        else
            g_hash_table_insert(firsts, (gpointer)symbol->name, symbol);
    }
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
