/* Its `helper` has a namesake in another file of the same name. */
#ifndef EDIT_ONE
#define EDIT_ONE 3000000
#endif

__attribute__((noinline)) static void helper(void)
{
    for (volatile int i = 0; i < EDIT_ONE; i++)
        continue;
}

int one(void)
{
    helper();
    return 0;
}
