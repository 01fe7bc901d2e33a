/* Holds one name, made at the start, for three seconds, nearly all asleep. With FLOOD it instead
 * records far more spans than any link takes. */
#include <stdio.h>
#include <time.h>

#include "tickprof/tickprof.h"

static volatile unsigned sink;

static long now_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

int main(void)
{
    char text[32];
    snprintf(text, sizeof text, "made at %s", "boot");
    TKP_LABEL(tkp_name_register(text), NULL);
    TKP_LABEL(text, NULL); /* a mistake: this is no constant */
#ifdef FLOOD
    for (const long end = now_ms() + 300; now_ms() < end;) {
        tkp_span_begin("short");
        for (int i = 0; i < 1000; i++)
            sink++;
        tkp_span_end("short");
    }
#else
    for (const long end = now_ms() + 100; now_ms() < end;)
        for (int i = 0; i < 20000; i++)
            sink++;
    for (const long end = now_ms() + 2900; now_ms() < end;)
        __asm__ volatile("wfi");
#endif
    return 0;
}
