#include "crash.h"

#include <stdatomic.h>

#include "board.h"
#include "cpu.h"
#include "layout.h"
#include "libc/libc.h"
#include "link.h"
#include "lock.h"
#include "profiler.h"

#define ESR_EC(esr) ((esr) >> 26 & 0x3f)
#define ESR_WNR (1U << 6)
#define ESR_FSC(esr) ((esr)&0x3f)
#define FSC_ALIGNMENT 0x21

enum exception_class {
    EC_UNKNOWN = 0x00,
    EC_SVC = 0x15,
    EC_INSTRUCTION_ABORT = 0x21,
    EC_PC_ALIGNMENT = 0x22,
    EC_DATA_ABORT = 0x25,
    EC_SP_ALIGNMENT = 0x26,
    EC_BRK = 0x3c,
};

static _Atomic uint32_t ending_core; /* its number plus 1 */
static int final_status;

void crash_yield_if_ending(void)
{
    if (ending_core == 0 || ending_core == this_core() + 1)
        return;
    mask_interrupts();
    profiler_stop_core(NULL);
    for (;;)
        wait_for_interrupt();
}

/* A fault on the way out, as when the program has overwritten the link's state, ends the run. */
static void begin_ending(int status, const struct exception_frame *fault)
{
    mask_interrupts();
    uint32_t before = 0;
    if (!atomic_compare_exchange_strong(&ending_core, &before, this_core() + 1)) {
        crash_yield_if_ending();
        board_power_off(final_status);
    }
    final_status = status;
    profiler_stop_core(fault);

    /* The others see the ending at their next drain, unless they have interrupts masked. */
    const uint64_t limit = now_ticks() + ticks_for_us(3 * 1000 * PROFILER_DRAIN_MAX_MS);
    while (!(profiler_all_stopped() && board_seize_lock()) && now_ticks() < limit)
        relax();
}

static _Noreturn void complete_ending(void)
{
    link_flush();
    board_power_off(final_status);
}

static void print(const char *text)
{
    for (; *text; text++)
        link_write(text, 1);
}

static void print_register(const char *name, uint64_t value)
{
    print(name);
    print("0x");
    unsigned digits = 1;
    while (digits < 16 && value >> 4 * digits)
        digits++;
    while (digits--)
        link_write(&"0123456789abcdef"[value >> 4 * digits & 15], 1);
}

static void begin_crash(const char *cause, int signal, const struct exception_frame *frame)
{
    begin_ending(128 + signal, frame);
    print("\ncrash: ");
    print(cause);
}

static _Noreturn void complete_crash(const struct exception_frame *frame)
{
    print_register("\n  pc ", frame->elr);
    print_register("  lr ", frame->lr);
    print_register("  sp ", READ_SYSREG(sp_el0));
    print_register("  esr ", READ_OWN_SYSREG(esr));
    print("\n");
    complete_ending();
}

_Noreturn void finish(int status)
{
    begin_ending(status, NULL);
    complete_ending();
}

_Noreturn void crash_because(const char *cause, const char *detail, int signal)
{
    begin_crash(cause, signal, profiler_charged_frame());
    print(detail);
    print("\n");
    complete_ending();
}

_Noreturn void crash_at(const char *cause, const struct exception_frame *frame, int signal)
{
    begin_crash(cause, signal, frame);
    complete_crash(frame);
}

static _Noreturn void crash_on_data(const struct exception_frame *frame, uint64_t esr)
{
    const uint64_t address = READ_OWN_SYSREG(far);
    if (ESR_FSC(esr) == FSC_ALIGNMENT)
        begin_crash("misaligned access", SIGNAL_BUS, frame);
    else if (address - STACK_GUARD < BLOCK_SIZE)
        begin_crash("stack overflow", SIGNAL_SEGMENT, frame);
    else
        begin_crash("bad address", SIGNAL_SEGMENT, frame);
    print_register(esr & ESR_WNR ? ": data abort writing " : ": data abort reading ", address);
    complete_crash(frame);
}

void handle_synchronous(struct exception_frame *frame)
{
    const uint64_t esr = READ_OWN_SYSREG(esr);
    switch (ESR_EC(esr)) {
    case EC_SVC:
        libc_system_call(frame);
        return;
    case EC_DATA_ABORT:
        crash_on_data(frame, esr);
    case EC_INSTRUCTION_ABORT:
        crash_at("jump to a bad address: instruction abort", frame, SIGNAL_SEGMENT);
    case EC_PC_ALIGNMENT:
    case EC_SP_ALIGNMENT:
        crash_at("misaligned pc or sp", frame, SIGNAL_BUS);
    case EC_BRK:
        crash_at("breakpoint or trap instruction", frame, SIGNAL_TRAP);
    case EC_UNKNOWN:
        crash_at("undefined instruction", frame, SIGNAL_ILLEGAL);
    default:
        crash_at("unexpected exception", frame, SIGNAL_ILLEGAL);
    }
}

_Noreturn void handle_serror(const struct exception_frame *frame)
{
    crash_at("system error (SError)", frame, SIGNAL_BUS);
}
