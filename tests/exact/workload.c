/* Every shape of function that a compiler gives its own kind of frame, much of musl, and Duktape.
 */
#include <alloca.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "duktape.h"

#define KEEP __attribute__((noinline))

int workload(void);

static volatile long sink;
static jmp_buf escape;

KEEP static long leaf(long x)
{
    return x * 3 + sink;
}

KEEP static long leaf_with_stack(long x)
{
    volatile long locals[8];
    locals[x & 7] = x;
    return locals[x & 7];
}

KEEP static long early_return(long x)
{
    return x & 1 ? x : leaf(x) + leaf_with_stack(x);
}

KEEP static long tail_call(long x)
{
    return early_return(x + 1);
}

static long (*volatile pointer)(long) = tail_call;

KEEP static long indirect_tail_call(long x)
{
    return x & 2 ? pointer(x) : pointer(leaf(x));
}

KEEP static long large_frame(long x)
{
    volatile char bytes[70000];
    bytes[x] = (char)leaf(x);
    return bytes[x];
}

KEEP static long growing_frame(long x)
{
    volatile long sized[x + 1];
    volatile long *const grown = alloca((size_t)(x + 1) * sizeof *grown);
    sized[x] = grown[x] = leaf(x);
    return sized[x] + grown[x];
}

KEEP static long aligned_frame(long x)
{
    _Alignas(128) volatile long local = leaf(x);
    return local + leaf(x);
}

KEEP static long variadic(int count, ...)
{
    va_list list;
    va_start(list, count);
    long sum = 0;
    while (count--)
        sum += leaf(va_arg(list, long));
    va_end(list);
    return sum;
}

KEEP static long stack_arguments(long x)
{
    return variadic(11, x, x, x, x, x, x, x, x, x, x, x) + 1;
}

/* Only some cases need a frame, so the table can come before the prologue. */
KEEP static long jump_table(long x)
{
    switch (x % 9) {
    case 0:
        return sink + 1;
    case 1:
        return leaf(x) + 2;
    case 2:
        return sink * 3;
    case 3:
        return leaf_with_stack(x);
    case 4:
        return sink ^ 5;
    case 5:
        return leaf(x) * leaf(x + 1);
    case 6:
        return sink - 7;
    case 7:
        return sink << 2;
    default:
        return pointer(x);
    }
}

KEEP static long computed_goto(long x)
{
    static const void *const volatile steps[] = {&&add, &&call, &&done};
    long at = 0;
add:
    x += sink;
    goto *steps[++at];
call:
    x = leaf(x);
    goto *steps[++at];
done:
    return x;
}

KEEP static long recurse(long depth)
{
    if (depth == 0)
        return leaf(depth);
    sink = recurse(depth - 1);
    return depth;
}

KEEP static long throw_if(long x)
{
    if (x % 5 == 0)
        longjmp(escape, 1);
    return x;
}

KEEP static long catch (long x)
{
    return setjmp(escape) ? 0 : throw_if(x) + 1;
}

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

KEEP static void use_musl(void)
{
    enum {
        ROWS = 40,
        COLUMNS = 64
    };
    char(*rows)[COLUMNS] = calloc(ROWS, COLUMNS);
    for (int i = 0; i < ROWS; i++) {
        const double x =
            sin(i) * exp(i / 7.0) + pow(1.5, i % 9) + log(i + 1.0) + fmod(i * 9.1, 2.3);
        snprintf(rows[i], COLUMNS, "%g %5d %x %s", x, i * 7919, (unsigned)i,
                 i % 2 ? "odd" : "even");
    }
    qsort(rows, ROWS, COLUMNS, compare);
    for (int i = 0; i < ROWS; i += 4) {
        char word[COLUMNS];
        char *rest;
        sink = (long)strtod(rows[i], &rest) + strtol(rest, NULL, 10) + !strstr(rows[i], "even");
        sink = sscanf(rows[i], "%63s", word);
        const time_t time = i * 86400000L;
        sink = (long)strftime(word, sizeof word, "%c", gmtime(&time));
    }
    free(realloc(rows, 200000));
}

KEEP static int use_duktape(void)
{
    duk_context *const context = duk_create_heap_default();
    const int failed = duk_peval_string(
        context, "function f(n) { return n < 2 ? n : f(n - 1) + f(n - 2); }"
                 "var o = JSON.parse(JSON.stringify({a: [3, 1.5, f(6)], s: 'x-12,y-7'}));"
                 "o.a.sort().map(String).join() + o.s.replace(/(\\w)-(\\d+)/g, '$2$1');"
                 "try { null.x; } catch (e) { String(e); }");
    duk_destroy_heap(context);
    return failed;
}

int workload(void)
{
    long (*const shapes[])(long) = {indirect_tail_call, large_frame,     growing_frame,
                                    aligned_frame,      stack_arguments, jump_table,
                                    computed_goto,      recurse,         catch};
    for (long x = 0; x < 18; x++)
        for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
            sink = shapes[i](x) & 0xff;
    use_musl();
    return use_duktape();
}
