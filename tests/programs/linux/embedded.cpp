// A C++ program that links the library, and writes capture.tkp.
#include <ctime>

#include <tickprof/linux.h>

extern "C" __attribute__((noinline)) void work()
{
    TKP_LABEL("a scope", nullptr);
    tkp_label_push("a label", "a category");
    tkp_sample_here();
    {
        TKP_SUPPRESS();
    }
    for (volatile unsigned turns = 0; std::clock() < CLOCKS_PER_SEC / 5;)
        while (++turns % 100000) {
        }
    tkp_label_pop();
}

int main()
{
    tkp_linux_config config = {};
    config.path = "capture.tkp";
    if (tkp_linux_init(&config) != TKP_OK || tkp_start(TKP_HZ(1000)) != TKP_OK)
        return 1;
    work();
    return tkp_stop();
}
