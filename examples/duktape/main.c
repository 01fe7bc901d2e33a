/* Runs a script in the Duktape engine. It is an ordinary program that knows nothing of tickprof. */
#include <stdio.h>

#include "duktape.h"

extern const char script[];

static duk_ret_t print(duk_context *context)
{
    puts(duk_safe_to_string(context, 0));
    return 0;
}

int main(void)
{
    duk_context *const context = duk_create_heap_default();
    if (!context) {
        fputs("no memory for Duktape's heap\n", stderr);
        return 1;
    }
    duk_push_c_function(context, print, 1);
    duk_put_global_string(context, "print");

    const int failed = duk_peval_string(context, script) != 0;
    if (failed)
        fprintf(stderr, "the script failed: %s\n", duk_safe_to_string(context, -1));
    duk_destroy_heap(context);
    return failed;
}
