/* The signal handler. It allocates nothing, takes no lock, and makes only system calls that cannot
 * block or fail. */
#include <sys/prctl.h>

#include "machine.h"
#include "record.h"

#define SAMPLES_A_CHORE 8
#define SAMPLES_A_NAME 64

/* Only a hint: a thread that was made with clone() may share it. */
static _Thread_local __attribute__((tls_model("initial-exec"))) struct thread *last_slot;

static uint32_t room_of(const struct thread *thread)
{
    return ring_room(&thread->core->ring, ring_head(&thread->core->ring));
}

/* A sample's weight is CPU time, and its place on the timeline is the stretch that ends now. A busy
 * thread's samples follow each other, and then cost no bytes for their time. */
static struct tkp_record *begin(struct thread *thread, uint64_t now, uint64_t weight)
{
    const uint64_t end = now / tkp_process.interval_ns;
    const uint64_t slot = end > thread->slot + weight + 1 ? end - weight : thread->slot;
    thread->slot = slot + weight;
    thread->periods += weight;
    return record_begin(tkp_the_arena, thread->core, room_of(thread), slot, 0, weight);
}

static uint64_t take_periods(uint64_t *ns)
{
    const uint64_t periods = *ns / tkp_process.interval_ns;
    *ns %= tkp_process.interval_ns;
    return periods;
}

__attribute__((noinline)) void tkp_thread_account(struct thread *thread, uint32_t context,
                                                  uint64_t *ns)
{
    if (*ns < tkp_process.interval_ns)
        return;
    struct tkp_record *const record = begin(thread, clock_ns(CLOCK_MONOTONIC), take_periods(ns));
    if (record) {
        record->pc = record->lr = 0;
        record_flags(record, context, TKP_WALK_COMPLETE);
        record->cost = 0;
        record_commit(thread->core, record);
    }
}

static struct tkp_extent stack_of(const struct thread *thread)
{
    const uintptr_t size = atomic_load_explicit(&thread->stack_size, memory_order_acquire);
    return (struct tkp_extent){
        size ? atomic_load_explicit(&thread->stack_start, memory_order_relaxed) : 0, size};
}

/* Returns the time that it has taken, for all the samples that it stands for. */
__attribute__((noinline)) static uint64_t do_chores(struct thread *thread, uint64_t began)
{
    const uint64_t cost = SAMPLES_A_CHORE * (clock_ns(CLOCK_MONOTONIC) - began);
    if (thread->samples % SAMPLES_A_NAME == 1)
        tkp_thread_read_own_name(thread);
    if (room_of(thread) < thread->core->ring.size / 2)
        tkp_writer_wake();
    return cost;
}

static void sample(struct thread *thread, struct tkp_extent stack, const ucontext_t *context,
                   uint64_t weight)
{
    const uint64_t now = clock_ns(CLOCK_MONOTONIC);
    struct tkp_record *const record = begin(thread, now, weight);
    if (!record)
        return;
    record_flags(record, TKP_IN_TASK, tkp_machine_walk(thread, stack, context, record));
    const bool in_new_code = !is_code(record->pc);
    record->cost = thread->samples++ % SAMPLES_A_CHORE ? 0 : (uint32_t)do_chores(thread, now);
    record_commit(thread->core, record);
    if (in_new_code)
        tkp_writer_wake();
}

void tkp_thread_sample(struct thread *thread, const ucontext_t *context)
{
    sample(thread, stack_of(thread), context, 1);
}

void tkp_thread_read_own_name(struct thread *thread)
{
    uint64_t name[2] = {0};
    prctl(PR_GET_NAME, name);
    thread->name[0] = name[0];
    thread->name[1] = name[1];
}

/* Every nanosecond on the thread's CPU clock goes to this stack or, if signals were missed, to
 * unseen time. So totals are true at whatever rate the signals come. */
static void tick(struct thread *thread, struct tkp_extent stack, const ucontext_t *context)
{
    const uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    const uint64_t used_ns = cpu_ns - thread->cpu_ns;
    thread->cpu_ns = cpu_ns;
    if (tkp_process.state != TKP_CORE_RUNNING)
        return;

    if (used_ns <= thread->timer.patience_ns) {
        thread->seen_ns += used_ns;
    } else {
        thread->seen_ns += thread->timer.tick_ns;
        thread->unseen_ns += used_ns - thread->timer.tick_ns;
        tkp_thread_account(thread, TKP_CONTEXT_UNSEEN, &thread->unseen_ns);
    }
    if (!stack.size && !thread->self) {
        thread->self = (uintptr_t)pthread_self();
        tkp_writer_wake(); /* this tick's time waits for a stack that can be walked */
    } else if (thread->seen_ns >= tkp_process.interval_ns) {
        sample(thread, stack, context, take_periods(&thread->seen_ns));
    }
}

__attribute__((noinline)) struct thread *tkp_thread_slot(pid_t tid)
{
    for (uint32_t i = 1; i < tkp_process.slots_used; i++)
        if (tkp_process.threads[i].state == THREAD_SAMPLED && tkp_process.threads[i].tid == tid)
            return &tkp_process.threads[i];
    return NULL;
}

/* Whoever ends a slot changes its state and then waits for in_handler, so one of the two sees the
 * other. Only then is it safe to ask whose slot it is. */
static bool try_tick(struct thread *thread, const ucontext_t *context, bool by_stack)
{
    if (!thread)
        return false;
    thread->in_handler++;
    const struct tkp_extent stack = stack_of(thread);
    const bool is_own =
        thread->state == THREAD_SAMPLED &&
        (by_stack ? CONTEXT_SP(context) - stack.start < stack.size : thread->tid == this_tid());
    if (is_own)
        tick(thread, stack, context);
    thread->in_handler--;
    return is_own;
}

__attribute__((flatten)) void tkp_handle_signal(int signal, siginfo_t *info, void *context)
{
    if (tkp_timer_sent(info)) {
        for (bool by_stack = true; !try_tick(last_slot, context, by_stack) && by_stack;
             by_stack = false)
            last_slot = tkp_thread_slot(this_tid());
    } else if (tkp_process.displaced.sa_handler == SIG_DFL) {
        /* Someone else sent it, and it would have ended the program. */
        tkp_sigaction(signal, &tkp_process.displaced, NULL);
        raise(signal);
    }
}
