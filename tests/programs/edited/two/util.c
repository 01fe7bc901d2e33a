/* Its `helper` has a namesake in another file of the same name. */
#ifndef EDIT_TWO
#define EDIT_TWO 9000000
#endif

__attribute__((noinline)) static void helper(void)
{
    for (volatile int i = 0; i < EDIT_TWO; i++)
        continue;
}

int two(void)
{
    helper();
    return 0;
}
