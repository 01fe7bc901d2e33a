/* One process with one thread, a console and a clock. There are no files and no signal handlers. */
#define _GNU_SOURCE 1
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>

#include "crash.h"
#include "drivers/intc.h"
#include "libc.h"
#include "link.h"
#include "pages.h"
#include "profiler.h"
#include "sysreg.h"

#define NS_PER_S 1000000000U
#define PROCESS_ID 1

static long write_console(uint64_t fd, const struct iovec *parts, uint64_t count)
{
    if (fd != 1 && fd != 2)
        return -EBADF;
    const uint32_t held = intc_hold(INTC_PRIORITY_LINK);
    size_t total = 0;
    for (uint64_t i = 0; i < count; i++) {
        link_write(parts[i].iov_base, parts[i].iov_len);
        total += parts[i].iov_len;
    }
    link_pump();
    intc_hold(held);
    return (long)total;
}

/* Answering this makes the console a terminal, so that musl sends each line when it is complete. */
static long control_console(uint64_t fd, uint64_t request, struct winsize *size)
{
    if (fd > 2 || request != TIOCGWINSZ)
        return -ENOTTY;
    *size = (struct winsize){.ws_row = 24, .ws_col = 80};
    return 0;
}

static long map_memory(size_t size, uint64_t flags)
{
    if (!(flags & MAP_ANONYMOUS) || flags & MAP_FIXED)
        return -EINVAL;
    const uintptr_t address = pages_take(size);
    return address ? (long)address : -ENOMEM;
}

/* Every clock counts from power-on. */
static uint64_t now_ns(void)
{
    ISB();
    const uint64_t ticks = READ_SYSREG(cntvct_el0);
    const uint64_t hz = READ_SYSREG(cntfrq_el0);
    return ticks / hz * NS_PER_S + ticks % hz * NS_PER_S / hz;
}

static long put_time(struct timespec *time, uint64_t ns)
{
    if (time)
        *time =
            (struct timespec){.tv_sec = (time_t)(ns / NS_PER_S), .tv_nsec = (long)(ns % NS_PER_S)};
    return 0;
}

static long sleep_from(uint64_t start_ns, const struct timespec *time)
{
    if (time->tv_sec < 0 || time->tv_nsec < 0 || time->tv_nsec >= NS_PER_S)
        return -EINVAL;
    const uint64_t seconds = time->tv_sec < UINT32_MAX ? (uint64_t)time->tv_sec : UINT32_MAX;
    const uint64_t end = start_ns + seconds * NS_PER_S + (uint64_t)time->tv_nsec;
    /* The drain's timer ends each WFI in time, once it runs. The last stretch is spun. */
    for (uint64_t now = now_ns(); now < end; now = now_ns())
        if (end - now > PROFILER_DRAIN_MAX_MS * UINT64_C(1000000) &&
            READ_SYSREG(cntp_ctl_el0) & CNT_CTL_ENABLE)
            __asm__ volatile("wfi");
    return 0;
}

static long raise_signal(int signal)
{
    if (signal == 0)
        return 0;
    crash_because(signal == SIGNAL_ABORT ? "abort() was called" : "a signal was raised", "",
                  signal);
}

static long dispatch(uint64_t number, const uint64_t *x)
{
    switch (number) {
    case SYS_write:
        return write_console(x[0], &(struct iovec){(void *)x[1], x[2]}, 1);
    case SYS_writev:
        return write_console(x[0], (const struct iovec *)x[1], x[2]);
    case SYS_read:
    case SYS_readv:
        return x[0] == 0 ? 0 : -EBADF;
    case SYS_ioctl:
        return control_console(x[0], x[1], (struct winsize *)x[2]);
    case SYS_mmap:
        return map_memory(x[1], x[3]);
    case SYS_munmap:
        return pages_give_back(x[0], x[1]) ? 0 : -EINVAL;
    case SYS_clock_gettime:
        return put_time((struct timespec *)x[1], now_ns());
    case SYS_clock_getres:
        return put_time((struct timespec *)x[1], (NS_PER_S - 1) / READ_SYSREG(cntfrq_el0) + 1);
    case SYS_nanosleep:
        return sleep_from(now_ns(), (const struct timespec *)x[0]);
    case SYS_clock_nanosleep:
        return sleep_from(x[1] & TIMER_ABSTIME ? 0 : now_ns(), (const struct timespec *)x[2]);
    case SYS_set_tid_address:
    case SYS_gettid:
    case SYS_getpid:
        return PROCESS_ID;
    case SYS_close:
    case SYS_madvise:
    case SYS_mprotect:
    case SYS_rt_sigprocmask:
    case SYS_sched_yield:
        return 0;
    case SYS_kill:
    case SYS_tkill:
        return raise_signal((int)x[1]);
    case SYS_exit:
    case SYS_exit_group:
        finish((int)x[0]);
    default:
        return -ENOSYS;
    }
}

void libc_system_call(struct exception_frame *frame)
{
    profiler_charge_to(frame);
    if (!(frame->spsr & SPSR_I))
        unmask_irq();
    frame->x[0] = (uint64_t)dispatch(frame->x[8], frame->x);
    mask_irq();
    profiler_charge_to(NULL);
}
