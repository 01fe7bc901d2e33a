/* What a scheduler tells of its tasks. */
#include "local.h"
#include "walk.h"

void tkp_task_begin(struct tkp_task *storage, const char *name, const char *category,
                    const void *stack_start, const void *stack_end)
{
    struct task *const task = (struct task *)storage;
    tkp_clear(task, sizeof *task);
    task->name = task->given_name = name ? name : "task";
    task->category = category;
    if (stack_start && (uintptr_t)stack_end >= (uintptr_t)stack_start + STACK_MIN)
        task->stack = walkable((uintptr_t)stack_start, (uintptr_t)stack_end);
    task->named_in = tkp_names_epoch;
    task->name = tkp_name_register(task->name);
}

/* For a task that began before tkp_init(). */
TKP_COLD static void name_again(struct task *task)
{
    task->named_in = tkp_names_epoch;
    task->name = tkp_name_register(task->given_name);
    tkp_set_task(task);
}

void tkp_task_switch(struct tkp_task *storage)
{
    struct task *const task = (struct task *)storage;
    if (task && task->named_in != tkp_names_epoch)
        name_again(task);
    else
        tkp_set_task(task);
}

void tkp_task_end(struct tkp_task *storage)
{
    struct task *const task = (struct task *)storage;
    const uintptr_t mask = tkp_port_mask();
    if (tkp_find_task() == task)
        tkp_set_task(NULL);
    tkp_port_unmask(mask);
    if (task->named_in == tkp_names_epoch)
        tkp_name_release(task->name);
}
