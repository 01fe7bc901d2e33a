/* Preloaded, this counts the calls that change a file. The process is killed at number $KILL_AT,
 * and from number $FULL_AT on no file can grow. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static long calls;

static bool has_come(const char *name)
{
    const char *const number = getenv(name);
    return number && calls >= strtol(number, NULL, 10);
}

static void count(void)
{
    calls++;
    if (has_come("KILL_AT"))
        raise(SIGKILL);
}

ssize_t pwrite64(int fd, const void *bytes, size_t size, off64_t offset)
{
    count();
    struct stat status;
    if (has_come("FULL_AT") && fstat(fd, &status) == 0 && offset + (off64_t)size > status.st_size) {
        errno = ENOSPC;
        return -1;
    }
    return syscall(SYS_pwrite64, fd, bytes, size, offset);
}

int unlink(const char *path)
{
    count();
    return unlinkat(AT_FDCWD, path, 0);
}

int rename(const char *from, const char *to)
{
    count();
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
