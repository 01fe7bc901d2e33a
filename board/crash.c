#include "crash.h"

#include "board.h"
#include "layout.h"
#include "libc/libc.h"
#include "link.h"
#include "sysreg.h"
#include "tickprof/tickprof.h"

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

static bool ending;
static int final_status;

/* A fault on the way out, as when the program has overwritten the link's state, ends the run. */
static void begin_ending(int status)
{
    mask_irq();
    if (ending)
        board_power_off(final_status);
    ending = true;
    final_status = status;
    tkp_stop();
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

static void begin_crash(const char *cause, int signal)
{
    begin_ending(128 + signal);
    print("\ncrash: ");
    print(cause);
}

static _Noreturn void complete_crash(const struct exception_frame *frame)
{
    print_register("\n  pc ", frame->elr);
    print_register("  lr ", frame->lr);
    print_register("  sp ", READ_SYSREG(sp_el0));
    print_register("  esr ", READ_SYSREG(esr_el1));
    print("\n");
    complete_ending();
}

_Noreturn void finish(int status)
{
    begin_ending(status);
    complete_ending();
}

_Noreturn void crash_because(const char *cause, const char *detail, int signal)
{
    begin_crash(cause, signal);
    print(detail);
    print("\n");
    complete_ending();
}

_Noreturn void crash_at(const char *cause, const struct exception_frame *frame, int signal)
{
    begin_crash(cause, signal);
    complete_crash(frame);
}

static _Noreturn void crash_on_data(const struct exception_frame *frame, uint64_t esr)
{
    const uint64_t address = READ_SYSREG(far_el1);
    if (ESR_FSC(esr) == FSC_ALIGNMENT)
        begin_crash("misaligned access", SIGNAL_BUS);
    else if (address - (uintptr_t)__stack_guard < BLOCK_SIZE)
        begin_crash("stack overflow", SIGNAL_SEGMENT);
    else
        begin_crash("bad address", SIGNAL_SEGMENT);
    print_register(esr & ESR_WNR ? ": data abort writing " : ": data abort reading ", address);
    complete_crash(frame);
}

void handle_synchronous(struct exception_frame *frame)
{
    const uint64_t esr = READ_SYSREG(esr_el1);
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

_Noreturn void handle_fiq(const struct exception_frame *frame)
{
    crash_at("unexpected FIQ", frame, SIGNAL_ILLEGAL);
}

_Noreturn void handle_serror(const struct exception_frame *frame)
{
    crash_at("system error (SError)", frame, SIGNAL_BUS);
}
