/* Hot functions among cold ones, an inlined call, and a call through a pointer that mostly has the
 * same target. */
#include <stdint.h>

#define KEEP __attribute__((noinline))
#define COLD(name)                                                                                 \
    KEEP void name(void)                                                                           \
    {                                                                                              \
        __asm__ volatile(".rept 50; nop; .endr // " #name);                                        \
    }

volatile uint32_t sink;

static inline uint32_t stir(uint32_t value)
{
    for (int i = 0; i < 20; i++)
        value = value * 1664525 + sink;
    return value;
}

COLD(cold_1)

KEEP void common(uint32_t n)
{
    for (uint32_t i = 0; i < 30; i++)
        sink = stir(n + i);
}

COLD(cold_2)

KEEP void rare(uint32_t n)
{
    for (uint32_t i = 0; i < 300; i++)
        sink += n;
}

COLD(cold_3)

KEEP void large(void)
{
    __asm__ volatile(".rept 600; nop; .endr");
}

COLD(cold_4)

void (*volatile handlers[2])(uint32_t) = {common, rare};

KEEP void dispatch(uint32_t n)
{
    handlers[n % 8 == 0](n);
    for (int i = 0; i < 20; i++)
        sink++;
}

int main(void)
{
    for (uint32_t n = 0; n < 20000; n++) {
        dispatch(n);
        large();
    }
    return 0;
}
