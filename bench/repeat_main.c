/* Linked with --wrap=main, this makes a native run long enough to hide perf's fixed costs. */
int __real_main(void);
int __wrap_main(void);

int __wrap_main(void)
{
    int status = 0;
    for (int i = 0; i < 20 && status == 0; i++)
        status = __real_main();
    return status;
}
