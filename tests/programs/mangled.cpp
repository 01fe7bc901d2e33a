/* Spends a quarter of its time in each of two overloads, a local function, and one named as Rust
 * would name it. */
#define BURN(turns)                                                                                \
    __asm__ volatile("mov x9, %0; 1: subs x9, x9, #1; b.ne 1b // %1"                               \
                     :                                                                             \
                     : "r"((long)(turns)), "i"(__LINE__)                                           \
                     : "x9", "cc")

namespace dsp
{
template <typename T> struct Filter {
    __attribute__((noinline)) static void step(T turns)
    {
        BURN(turns);
    }
    __attribute__((noinline)) static void step(long turns)
    {
        BURN(turns);
    }
};
} // namespace dsp

static volatile int turns = 20000000;

namespace
{
__attribute__((noinline)) void local()
{
    BURN(turns);
}
} // namespace

void parse() __asm__("_ZN5radio5Frame5parse17h0123456789abcdefE");
__attribute__((noinline)) void parse()
{
    BURN(turns);
}

int main()
{
    dsp::Filter<int>::step(turns);
    dsp::Filter<int>::step((long)turns);
    local();
    parse();
    return 0;
}
