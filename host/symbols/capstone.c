/* Those of Capstone's functions that tickprof uses, each of which passes its call on. The library
 * is loaded at the first call, since most commands make none, and its tables take longer to
 * relocate than all the rest of tickprof takes to start. */
#include <capstone.h>
#include <dlfcn.h>
#include <glib.h>
#include <stdlib.h>

static void *find(const char *name)
{
    void *const library = dlopen("libcapstone.so." G_STRINGIFY(CS_API_MAJOR), RTLD_LAZY);
    void *const function = library ? dlsym(library, name) : NULL;
    if (function)
        return function;
    g_printerr("tickprof: %s. Install Capstone, which reads the instructions.\n", dlerror());
    exit(EXIT_FAILURE);
}

#define REAL(name)                                                                                 \
    ({                                                                                             \
        static void *real;                                                                         \
        (__typeof__(name) *)(real = real ? real : find(#name));                                    \
    })

cs_err cs_open(cs_arch arch, cs_mode mode, csh *handle)
{
    return REAL(cs_open)(arch, mode, handle);
}

cs_err cs_close(csh *handle)
{
    return REAL(cs_close)(handle);
}

cs_err cs_option(csh handle, cs_opt_type type, size_t value)
{
    return REAL(cs_option)(handle, type, value);
}

cs_insn *cs_malloc(csh handle)
{
    return REAL(cs_malloc)(handle);
}

void cs_free(cs_insn *insn, size_t count)
{
    REAL(cs_free)(insn, count);
}

bool cs_disasm_iter(csh handle, const uint8_t **code, size_t *size, uint64_t *address,
                    cs_insn *insn)
{
    return REAL(cs_disasm_iter)(handle, code, size, address, insn);
}

bool cs_insn_group(csh handle, const cs_insn *insn, unsigned group_id)
{
    return REAL(cs_insn_group)(handle, insn, group_id);
}
