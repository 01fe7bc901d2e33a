#include "names.h"

struct names {
    GStringChunk *texts;
    GHashTable *functions;
};

static guint hash_function(gconstpointer key)
{
    const struct function *const function = key;
    return g_direct_hash(function->name) + function->line;
}

static gboolean same_function(gconstpointer left, gconstpointer right)
{
    const struct function *const a = left;
    const struct function *const b = right;
    return a->name == b->name && a->file == b->file && a->line == b->line;
}

struct names *names_new(void)
{
    struct names *const names = g_new(struct names, 1);
    names->texts = g_string_chunk_new(1 << 16);
    names->functions = g_hash_table_new_full(hash_function, same_function, g_free, NULL);
    return names;
}

void names_free(struct names *names)
{
    g_string_chunk_free(names->texts);
    g_hash_table_unref(names->functions);
    g_free(names);
}

const char *names_text(struct names *names, const char *text)
{
    if (!text)
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_string_chunk_insert_const(names->texts, valid);
}

const struct function *names_function(struct names *names, const char *name, const char *file,
                                      unsigned line)
{
    const struct function key = {names_text(names, name), file, line, names_function_count(names)};
    struct function *function = g_hash_table_lookup(names->functions, &key);
    if (!function) {
        function = g_memdup2(&key, sizeof key);
        g_hash_table_add(names->functions, function);
    }
    return function;
}

unsigned names_function_count(const struct names *names)
{
    return g_hash_table_size(names->functions);
}
