/* Functions whose names and file are awkward in JSON, in folded stacks and on a terminal. The test
 * gives `renamed` its name with objcopy, since no compiler takes it. */
static volatile int sink;

void Profile(void);
void renamed(void);

__asm__(".global renamed\n.type renamed, %function\nrenamed:\n"
        "mov x0, #0x400000\n1: subs x0, x0, #1\nb.ne 1b\nret\n.size renamed, . - renamed");

#line 1 "odd \"file\" #1\xff.c"
__attribute__((noinline)) void Profile(void)
{
    renamed();
    sink++;
}

int main(void)
{
    Profile();
    return 0;
}
