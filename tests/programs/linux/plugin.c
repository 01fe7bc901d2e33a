/* A library whose one function is named by NAME. */
#include "burn.h"

#ifndef NAME
#define NAME plugin_work
#endif

void NAME(void);
void entry(void);

KEEP void NAME(void)
{
    burn(10);
}

void entry(void)
{
    NAME();
    __asm__ volatile("");
}
