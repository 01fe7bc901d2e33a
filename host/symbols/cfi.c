#include "cfi.h"

#include <dwarf.h>
#include <stdlib.h>

/* As DWARF for the Arm 64-bit Architecture numbers them. */
enum {
    DWARF_FP = 29,
    DWARF_LR = 30,
    DWARF_SP = 31,
};

struct cfi cfi_open(const struct image *image)
{
    return (struct cfi){dwarf_getcfi_elf(image->elf), dwarf_getcfi(image->dwarf)};
}

void cfi_close(struct cfi *cfi)
{
    dwarf_cfi_end(cfi->eh_frame); /* the other belongs to the image's Dwarf */
}

enum whereabouts {
    IN_PLACE,
    SAVED, /* at an offset from the CFA */
    ELSEWHERE,
};

static enum whereabouts find_register(Dwarf_Frame *frame, int number, int64_t *offset)
{
    Dwarf_Op room[3];
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
        return ELSEWHERE;
    if (count == 0)
        return ops ? ELSEWHERE : IN_PLACE; /* libdw's "undefined" and "same value" */
    if (ops[0].atom != DW_OP_call_frame_cfa || count > 2 ||
        (count == 2 && ops[1].atom != DW_OP_plus_uconst))
        return ELSEWHERE;
    *offset = count == 2 ? (int64_t)ops[1].number : 0;
    return SAVED;
}

static void read_row(Dwarf_Frame *frame, struct frame_rule *rule)
{
    Dwarf_Op *cfa;
    size_t count;
    if (dwarf_frame_cfa(frame, &cfa, &count) != 0 || count != 1 || cfa->atom != DW_OP_bregx)
        return;

    int64_t fp_offset = 0;
    int64_t lr_offset = 0;
    const enum whereabouts fp = find_register(frame, DWARF_FP, &fp_offset);
    const enum whereabouts lr = find_register(frame, DWARF_LR, &lr_offset);
    const bool is_record = fp == SAVED && lr == SAVED && lr_offset == fp_offset + 8;
    rule->has_cfi = true;
    rule->fp = is_record ? FP_OWN : fp == IN_PLACE ? FP_CALLERS : FP_SCRATCH;
    rule->lr_live = lr == IN_PLACE;
    rule->lr_kept = lr == SAVED;

    const uint64_t above_sp = cfa->number2 + (uint64_t)fp_offset;
    if (is_record && cfa->number == DWARF_SP && above_sp / 8 <= INT16_MAX)
        rule->record_gap = (int)(above_sp / 8);
}

struct frame_rule cfi_rule(const struct cfi *cfi, uint64_t address)
{
    struct frame_rule rule = {.fp = FP_UNKNOWN, .lr_kept = true, .record_gap = -1};
    Dwarf_Frame *frame;
    if (dwarf_cfi_addrframe(cfi->eh_frame, address, &frame) == 0 ||
        dwarf_cfi_addrframe(cfi->debug_frame, address, &frame) == 0) {
        read_row(frame, &rule);
        free(frame);
    }
    return rule;
}
