/* A function with a hot loop, a cooler one that is inlined twice, and a recursive callee. With
 * TWIN, it is instead a second file whose static function has the same name. */
#ifndef TURNS
#define TURNS 4000000
#endif

static volatile unsigned sink;

void twin(void);

#ifndef TWIN

/* clang-format off */
static inline __attribute__((always_inline)) void stir(unsigned turns)
{
    for (unsigned i = 0; i < turns; i++) sink += i; /* stirring */
}

__attribute__((noinline)) static void descend(int levels)
{
    if (levels)
        descend(levels - 1);
    else
        stir(TURNS); /* at the bottom */
    sink++;
}

__attribute__((noinline)) static void work(void)
{
    for (unsigned i = 0; i < 6 * TURNS; i++) sink += i; /* hot */
    stir(3 * TURNS); /* inlined */
    descend(5); /* called */
    sink = 0; /* cold */
}
/* clang-format on */

int main(void)
{
    work();
    twin();
    return 0;
}

#else

#line 100 "twin.c"
__attribute__((noinline)) static void work(void)
{
    for (unsigned i = 0; i < TURNS / 2; i++)
        sink ^= i;
}

void twin(void)
{
    work();
    sink++;
}

#endif
