/* The virtual timer samples. The physical timer drains, from an interrupt that the sampler can
 * preempt, so a program needs no idle loop and the drain's own time is seen. */
#include "profiler.h"

#include "board.h"
#include "crash.h"
#include "drivers/intc.h"
#include "layout.h"
#include "link.h"
#include "sysreg.h"
#include "tickprof/tickprof.h"
#include "wiring.h"

#define DRAIN_PERIODS_MAX 16
#define LARGEST_SAMPLE (40 + 4 * TKP_MAX_DEPTH)

struct build_id_note {
    uint32_t name_size, id_size, type;
    char name[4];
    uint8_t id[];
};

static uint64_t drain_ticks;
static volatile bool in_link_interrupt;
static const struct exception_frame *volatile charged_frame;

/* Often enough that the deepest stacks fill at most half the arena. */
static uint64_t drain_period_ticks(void)
{
    const uint64_t clock_hz = READ_SYSREG(cntfrq_el0);
    const uint64_t periods =
        1 + (board_settings.arena_size - TKP_ARENA_MIN(1)) / LARGEST_SAMPLE / 2;
    const uint64_t ticks =
        clock_hz * (periods < DRAIN_PERIODS_MAX ? periods : DRAIN_PERIODS_MAX) / board_settings.hz;
    const uint64_t most = clock_hz * PROFILER_DRAIN_MAX_MS / 1000;
    return ticks < most ? ticks : most;
}

static void set_drain_timer(void)
{
    WRITE_SYSREG(cntp_tval_el0, drain_ticks);
    WRITE_SYSREG(cntp_ctl_el0, CNT_CTL_ENABLE);
    ISB();
}

void profiler_start(void)
{
    const struct build_id_note *const note = (const void *)__build_id_note;
    const struct tkp_range code = {__code_start, __code_end};
    const struct tkp_range stack = {__stack_start, __stack_end};
    const struct tkp_config config = {
        .arena = board_settings.arena,
        .arena_size = board_settings.arena_size,
        .code = &code,
        .code_count = 1,
        .stacks = &stack,
        .stack_count = 1,
        .build_id = note->id,
        .build_id_size = note->id_size,
        .link = board_settings.binary ? TKP_LINK_BINARY : TKP_LINK_TEXT,
    };
    enum tkp_status status = tkp_init(&config);

    drain_ticks = drain_period_ticks();
    set_drain_timer();
    intc_enable(INTID_PHYSICAL_TIMER, INTC_PRIORITY_LINK);
    intc_enable(INTID_UART, INTC_PRIORITY_LINK);
    intc_enable(INTID_VIRTUAL_TIMER, INTC_PRIORITY_SAMPLER);

    if (status == TKP_OK)
        status = tkp_start(TKP_HZ(board_settings.hz));
    if (status != TKP_OK)
        crash_because("the profiler cannot start: ", tkp_status_name(status), SIGNAL_ABORT);
}

void profiler_charge_to(const struct exception_frame *frame)
{
    charged_frame = frame;
}

static void sample(const struct exception_frame *frame)
{
    if (frame->spsr & SPSR_SP_ELX && charged_frame)
        frame = charged_frame;
    tkp_sample(&(struct tkp_interrupted){
        .pc = frame->elr,
        .lr = frame->lr,
        .fp = frame->fp,
        .sp = READ_SYSREG(sp_el0),
        .context = in_link_interrupt ? TKP_IN_PROFILER : TKP_IN_TASK,
    });
}

static void serve_link(uint32_t intid)
{
    in_link_interrupt = true;
    if (intid == INTID_PHYSICAL_TIMER)
        set_drain_timer();
    unmask_irq();
    link_pump();
    mask_irq();
    in_link_interrupt = false;
}

void handle_irq(const struct exception_frame *frame)
{
    const uint32_t intid = intc_acknowledge();
    if (intid == INTID_VIRTUAL_TIMER)
        sample(frame);
    else if (intid == INTID_PHYSICAL_TIMER || intid == INTID_UART)
        serve_link(intid);
    else if (intid < INTC_SPURIOUS)
        crash_at("an interrupt that has no handler", frame, SIGNAL_ILLEGAL);
    else
        return;
    intc_end(intid);
}
