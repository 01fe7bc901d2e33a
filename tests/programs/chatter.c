/* Does little but print: numbered lines, among them some that look like packets. */
#include <stdio.h>

int main(void)
{
    for (int i = 0; i < 30000; i++)
        printf("line %d of the log%s\n", i, i % 1000 == 500 ? " \xf7\xc1 ~tkp:AAAA" : "");
    return 0;
}
