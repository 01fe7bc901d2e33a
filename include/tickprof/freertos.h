/* Connects FreeRTOS's ARM_AARCH64 and ARM_AARCH64_SRE ports. docs/context.md has the steps.
 *
 * Include this at the end of FreeRTOSConfig.h. Its trace hooks expand only in tasks.c, which then
 * holds the memory for TKP_FREERTOS_TASKS tasks. Any more share a track, and are not walked. */
#if !defined(TICKPROF_FREERTOS_H) && !defined(__ASSEMBLER__)
#define TICKPROF_FREERTOS_H

#include "tickprof/tickprof.h"

/* In one source file, this defines vApplicationIRQHandler(). It samples on the interrupt `intid`,
 * and calls `void other(uint32_t iar)` for the rest. The assembly hands on the port's saved
 * registers. */
#if TKP_ENABLE
#define TKP_FREERTOS_IRQ_HANDLER(intid, other)                                                     \
    __attribute__((used)) static void tkp_freertos_irq(                                            \
        uint32_t iar, const struct tkp_freertos_frame *at) __asm__("tkp_freertos_irq");            \
    static void tkp_freertos_irq(uint32_t iar, const struct tkp_freertos_frame *at)                \
    {                                                                                              \
        if (iar == (intid))                                                                        \
            tkp_freertos_sample(at);                                                               \
        else                                                                                       \
            other(iar);                                                                            \
    }                                                                                              \
    __asm__(".pushsection .text\n.global vApplicationIRQHandler\n"                                 \
            ".type vApplicationIRQHandler, %function\nvApplicationIRQHandler:\n"                   \
            "mov x1, sp\nb tkp_freertos_irq\n"                                                     \
            ".size vApplicationIRQHandler, 8\n.popsection")
#else
#define TKP_FREERTOS_IRQ_HANDLER(intid, other)                                                     \
    void vApplicationIRQHandler(uint32_t iar)                                                      \
    {                                                                                              \
        other(iar);                                                                                \
    }                                                                                              \
    void vApplicationIRQHandler(uint32_t iar)
#endif

#if TKP_ENABLE

#ifndef TKP_FREERTOS_TASKS
#define TKP_FREERTOS_TASKS 16
#endif

/* These give each task a number for trace code to use, and the top of its stack. */
#undef configUSE_TRACE_FACILITY
#undef configRECORD_STACK_HIGH_ADDRESS
#define configUSE_TRACE_FACILITY 1
#define configRECORD_STACK_HIGH_ADDRESS 1

#define traceTASK_CREATE(tcb)                                                                      \
    ((tcb)->uxTaskNumber =                                                                         \
         tkp_freertos_begin((tcb)->pcTaskName,                                                     \
                            (tcb)->uxPriority == tskIDLE_PRIORITY &&                               \
                                strcmp((tcb)->pcTaskName, configIDLE_TASK_NAME) == 0,              \
                            (tcb)->pxStack, (tcb)->pxTopOfStack, (tcb)->pxEndOfStack + 1))
#define traceTASK_SWITCHED_IN()                                                                    \
    tkp_task_switch(&tkp_freertos_slot(pxCurrentTCB->uxTaskNumber)->task)
#define traceTASK_DELETE(tcb) tkp_freertos_end((tcb)->uxTaskNumber)

/* What FreeRTOS_IRQ_Handler has pushed when it calls the application. */
struct tkp_freertos_frame {
    uint64_t iar, unused, nesting, nesting_address, elr, spsr, x29, x30, others[20];
};

/* Tasks run on SP_EL0, and handlers on the stack that holds the frame. */
static inline void tkp_freertos_sample(const struct tkp_freertos_frame *at)
{
    struct tkp_interrupted interrupted = {at->elr, at->x30, at->x29, (uintptr_t)(at + 1),
                                          TKP_IN_TASK};
    if (!(at->spsr & 1))
        __asm__ volatile("mrs %0, sp_el0" : "=r"(interrupted.sp));
    else if (at->nesting)
        interrupted.context = TKP_IN_INTERRUPT;
    tkp_sample(&interrupted);
}

struct tkp_freertos_slot {
    struct tkp_task task;
    int is_taken;
};

/* Slot 0 is for the tasks that have none. */
static inline struct tkp_freertos_slot *tkp_freertos_slot(uint64_t number)
{
    static struct tkp_freertos_slot slots[1 + TKP_FREERTOS_TASKS];
    return &slots[number <= TKP_FREERTOS_TASKS ? number : 0];
}

/* The kernel calls this and the next in a critical section. */
static inline uint64_t tkp_freertos_begin(const char *name, int is_idle, const void *stack_start,
                                          volatile void *registers, const void *stack_end)
{
    /* The port starts a task with this in x29, and a walk is complete only at 0. */
    for (volatile uint64_t *word = (volatile uint64_t *)registers;
         word < (const uint64_t *)stack_end; word++)
        if (*word == 0x2929292929292929U)
            *word = 0;

    uint64_t number = TKP_FREERTOS_TASKS;
    while (number && tkp_freertos_slot(number)->is_taken)
        number--;
    struct tkp_freertos_slot *const slot = tkp_freertos_slot(number);
    if (number)
        tkp_task_begin(&slot->task, name, is_idle ? TKP_IDLE : NULL, stack_start, stack_end);
    else if (!slot->is_taken) /* with a stack that no task is on */
        tkp_task_begin(&slot->task, "(past TKP_FREERTOS_TASKS)", NULL, slot, slot + 1);
    slot->is_taken = 1;
    return number;
}

static inline void tkp_freertos_end(uint64_t number)
{
    struct tkp_freertos_slot *const slot = tkp_freertos_slot(number);
    if (slot != tkp_freertos_slot(0)) {
        tkp_task_end(&slot->task);
        slot->is_taken = 0;
    }
}

#endif
#endif
