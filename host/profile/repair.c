#include "repair.h"

struct repairer {
    struct program *program;
    const struct sample *sample;
    struct stack *stack;
    const struct site *unknown;
    unsigned frames_left;
};

static void push(struct repairer *repairer, const struct site *site)
{
    struct stack *const stack = repairer->stack;
    if (site->places[0].function == repairer->unknown->places[0].function) {
        stack->broken = true;
        if (stack->depth &&
            stack->sites[stack->depth - 1]->places[0].function == site->places[0].function)
            return;
    }
    stack->sites[stack->depth++] = site;
}

/* Pushes the call that returns to `address`, and gives its site. Where there is no call, the word
 * was no return address, and nothing beyond it can be trusted. */
static const struct site *push_caller(struct repairer *repairer, uint64_t address)
{
    const struct site *const site = program_call_site(repairer->program, address);
    if (site != repairer->unknown && !site->rule.is_call)
        return NULL;
    push(repairer, site);
    return site;
}

/* The rule at pc, with the evidence of fp - sp: where CFI says at which place x29 was saved, the
 * frame record is set up if and only if fp points there. */
static struct frame_rule leaf_rule(const struct site *site, unsigned gap)
{
    struct frame_rule rule = site->rule;
    if (rule.record_gap < 0 || rule.record_gap >= (int)TKP_GAP_FAR)
        return rule;
    if ((unsigned)rule.record_gap == gap)
        rule.fp = FP_OWN;
    else if (rule.fp == FP_OWN)
        rule.fp = FP_SCRATCH;
    return rule;
}

/* Start-up code has no frame record and no way to return, and leaves x29 null if it follows the
 * procedure call standard. */
static bool is_root(const struct repairer *repairer, const struct site *site,
                    const struct frame_rule *rule)
{
    return site->in_entry || (rule->fp != FP_OWN && !rule->lr_kept && repairer->frames_left == 0 &&
                              repairer->sample->end == TKP_WALK_COMPLETE);
}

/* Follows the chain up from `site`. False if it ends before the root. */
static bool climb(struct repairer *repairer, const struct site *site, struct frame_rule rule)
{
    const struct sample *const sample = repairer->sample;
    while (!is_root(repairer, site, &rule)) {
        /* In a handler, a function with no record is the vector, and the rest is not its callers.
         */
        if (sample->context == TKP_IN_INTERRUPT && rule.fp != FP_OWN && site != repairer->unknown)
            return true;
        if (rule.fp == FP_SCRATCH)
            return false;
        if (rule.fp != FP_OWN)
            push(repairer, repairer->unknown);
        if (repairer->frames_left == 0) {
            repairer->stack->truncated = sample->end == TKP_WALK_TRUNCATED;
            return repairer->stack->truncated;
        }

        const uint64_t address = sample->frames[--repairer->frames_left];
        const bool is_last = repairer->frames_left == 0 && sample->end == TKP_WALK_COMPLETE;
        if (is_last && address == ADDRESS_UNKNOWN)
            return true; /* a task's first function, which returns to nowhere */
        site = push_caller(repairer, address);
        if (!site)
            return false;
        rule = site->rule;
    }
    return true;
}

static bool push_frames(struct repairer *repairer)
{
    const struct site *site = program_site(repairer->program, repairer->sample->pc);
    struct frame_rule rule = leaf_rule(site, repairer->sample->gap);
    push(repairer, site);
    if (rule.fp != FP_OWN && rule.fp != FP_UNKNOWN && rule.lr_live && !site->in_entry) {
        site = push_caller(repairer, repairer->sample->lr);
        if (!site || rule.fp == FP_SCRATCH)
            return false;
        rule = site->rule;
    }
    return climb(repairer, site, rule);
}

void repair(struct program *program, const struct sample *sample, struct stack *stack)
{
    struct repairer repairer = {program, sample, stack, program_marker(program, MARKER_UNKNOWN),
                                sample->depth};
    stack->broken = false;
    stack->truncated = false;
    stack->depth = 0;
    if (sample->context == TKP_IN_PROFILER) {
        push(&repairer, program_marker(program, MARKER_PROFILER));
        return;
    }

    if (!push_frames(&repairer))
        push(&repairer, repairer.unknown);
    if (stack->truncated)
        push(&repairer, program_marker(program, MARKER_TRUNCATED));
    if (sample->context == TKP_IN_INTERRUPT)
        push(&repairer, program_marker(program, MARKER_INTERRUPT));
}
