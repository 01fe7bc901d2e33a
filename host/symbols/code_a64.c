/* An address is made in two steps, often far apart: ADRP gives its page, and an ADD, a load or a
 * store the rest. So the reader follows the flow of control with what each register holds. One way
 * to an instruction is enough, since each way must bring the same page. */
#include <string.h>

#include "a64.h"
#include "code_reader.h"

#define NOP 0xd503201fU
#define ADR 0x10000000U
#define ADRP 0x90000000U
#define ADD 0x91000000U
#define ADR_FIELD 0x60ffffe0U
#define PAGE UINT64_C(0x1000)
#define SPILLS 24

/* A page, or an address in `variable` that the instruction `maker` took. */
struct value {
    bool known;
    uint32_t maker;
    uint64_t address;
    const struct symbol *variable;
};

struct state {
    uint32_t index; /* of the next instruction */
    struct value registers[A64_NONE + 1];
    unsigned spill_count;
    struct spill {
        unsigned base;
        int32_t offset;
        struct value value;
    } spills[SPILLS];
};

struct instruction {
    uint32_t word;
    uint32_t moving; /* its bits that depend on where things lie */
    bool is_data, is_branched_to, is_visited, has_target;
    unsigned size; /* that it reads at the target */
    uint64_t target;
    const struct symbol *variable; /* that holds the target, if that is settled */
};

struct function {
    struct code_reader *reader;
    uint64_t start;
    uint32_t count;
    struct instruction *instructions;
    GArray *pending;  /* states */
    GArray *doubtful; /* states after calls that may not return */
    GArray *switches; /* states at indirect jumps */
};

static uint32_t word_at(const struct image *image, uint64_t address)
{
    uint32_t word = 0;
    const uint8_t *const bytes = image_bytes(image, address, A64_SIZE);
    if (bytes)
        memcpy(&word, bytes, sizeof word);
    return GUINT32_FROM_LE(word);
}

static struct a64 decode(uint32_t word)
{
    return a64_decode((const uint8_t *)&(uint32_t){GUINT32_TO_LE(word)});
}

static bool is(uint32_t word, uint32_t adr_or_adrp)
{
    return (word & 0x9f000000) == adr_or_adrp;
}

static uint64_t adr_target(uint32_t word, uint64_t address)
{
    const uint64_t distance = (uint64_t)(a64_signed(word, 5, 19) * 4) + a64_field(word, 29, 2);
    return is(word, ADRP) ? (address & -PAGE) + distance * PAGE : address + distance;
}

static uint32_t adrp_word(uint32_t to, uint64_t address, uint64_t target)
{
    const uint32_t pages = (uint32_t)(target / PAGE - address / PAGE);
    return ADRP | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5 | to;
}

static uint64_t branch_target(uint32_t word, uint64_t address)
{
    return address + (uint64_t)decode(word).target * A64_SIZE;
}

static bool is_jump(uint32_t word)
{
    return word >> 26 == 5;
}

static bool is_inside(const struct function *function, uint64_t address)
{
    return address - function->start < (uint64_t)function->count * A64_SIZE;
}

/* For erratum 843419 of the Cortex-A53, a linker turns an ADRP at the end of a page into an ADR, or
 * moves a load after it to a veneer. lld also shortens ADRP and ADD to NOP and ADR. */
static void undo_linker(struct function *function, uint32_t index)
{
    struct instruction *const at = &function->instructions[index];
    const struct image *const image = function->reader->image;
    const uint64_t address = function->start + (uint64_t)index * A64_SIZE;
    if (is_jump(at->word)) {
        const uint64_t veneer = branch_target(at->word, address);
        const uint32_t back = is_inside(function, veneer) ? 0 : word_at(image, veneer + A64_SIZE);
        if (is_jump(back) && branch_target(back, veneer + A64_SIZE) == address + A64_SIZE)
            at->word = word_at(image, veneer);
    } else if (is(at->word, ADR)) {
        const uint64_t target = adr_target(at->word, address);
        const uint32_t to = a64_field(at->word, 0, 5);
        if (target % PAGE == 0 && address % PAGE >= PAGE - 8) {
            at->word = adrp_word(to, address, target);
        } else if (index && at[-1].word == NOP && !is_inside(function, target)) {
            at[-1].word = adrp_word(to, address - A64_SIZE, target);
            at->word = ADD | (uint32_t)(target % PAGE) << 10 | to << 5 | to;
        }
    }
}

static void set_target(struct instruction *at, uint32_t moving, uint64_t target, unsigned size)
{
    at->moving = moving;
    at->has_target = true;
    at->target = target;
    at->size = size;
}

/* The instructions that hold the whole distance to their target. */
static void find_relative(struct function *function, uint32_t index)
{
    struct instruction *const at = &function->instructions[index];
    const uint32_t word = at->word;
    const uint64_t address = function->start + (uint64_t)index * A64_SIZE;
    const enum a64_flow flow = decode(word).flow;
    if (flow == A64_BRANCH || (word & 0x7c000000) == 0x14000000) {
        const uint32_t field = flow != A64_BRANCH                  ? 0x3ffffff
                               : (word & 0x7e000000) == 0x36000000 ? 0x7ffe0
                                                                   : 0xffffe0;
        set_target(at, field, branch_target(word, address), 0);
        if (is_inside(function, at->target))
            function->instructions[(at->target - function->start) / A64_SIZE].is_branched_to = true;
    } else if (is(word, ADR)) {
        set_target(at, ADR_FIELD, adr_target(word, address), 0);
    } else if (is(word, ADRP)) {
        at->moving = ADR_FIELD;
    } else if ((word & 0x3b000000) == 0x18000000) { /* LDR of a literal */
        const uint32_t opc = word >> 30;
        set_target(at, 0xffffe0, address + (uint64_t)a64_signed(word, 5, 19) * A64_SIZE,
                   4U << (a64_field(word, 26, 1) ? opc : opc & 1));
    }
}

/* What an instruction adds to its base register. `field` is 0 if it is of no such kind. */
struct offset {
    uint32_t field;
    int64_t bytes;
    unsigned size;
};

static struct offset offset_of(uint32_t word)
{
    const bool vector = a64_field(word, 26, 1);
    const unsigned size = vector && a64_field(word, 23, 1) ? 16 : 1U << (word >> 30);
    if ((word & 0xffc00000) == ADD)
        return (struct offset){0x3ffc00, a64_field(word, 10, 12), 0};
    if ((word & 0x3b000000) == 0x39000000) /* LDR, STR */
        return (struct offset){0x3ffc00, a64_field(word, 10, 12) * size, size};
    if ((word & 0x3b200c00) == 0x38000000) /* LDUR, STUR */
        return (struct offset){0x1ff000, a64_signed(word, 12, 9), size};
    if ((word & 0x3b800000) == 0x29000000) /* LDP, STP */
        return (struct offset){0x3f8000, decode(word).offset, 4};
    return (struct offset){0};
}

/* gcc reaches all of a file's variables from the address of the first. So where an address is only
 * a base, what counts is the variable that is reached from it. Gives the sum of an ADD. */
static struct value use_base(struct function *function, const struct state *state)
{
    struct instruction *const at = &function->instructions[state->index];
    const struct value *const base = &state->registers[a64_field(at->word, 5, 5)];
    const struct offset offset = offset_of(at->word);
    if (!offset.field || !base->known || offset.bytes < 0)
        return (struct value){0};

    const uint64_t target = base->address + (uint64_t)offset.bytes;
    const struct symbol *variable = base->variable;
    if (!variable || target >= variable->end + !offset.size)
        variable = symtab_at(function->reader->data, target);
    if (base->variable && !variable)
        return (struct value){0};
    set_target(at, offset.field, target, offset.size);
    at->variable = variable;
    if (base->variable)
        function->instructions[base->maker].has_target = false;
    return (struct value){variable && !offset.size, state->index, target, variable};
}

static struct spill *find_spill(struct state *state, const struct a64 *a64, int i, bool add)
{
    const int32_t offset = a64->offset + 8 * i;
    for (unsigned j = 0; j < state->spill_count; j++)
        if (state->spills[j].base == a64->base && state->spills[j].offset == offset)
            return &state->spills[j];
    if (!add || state->spill_count == SPILLS || (a64->base != A64_SP && a64->base != A64_FP))
        return NULL;
    state->spills[state->spill_count] = (struct spill){.base = a64->base, .offset = offset};
    return &state->spills[state->spill_count++];
}

static void execute(struct function *function, struct state *state, const struct a64 *a64)
{
    const uint32_t word = function->instructions[state->index].word;
    const uint64_t address = function->start + (uint64_t)state->index * A64_SIZE;
    struct value *const registers = state->registers;
    struct value result = use_base(function, state);
    if (is(word, ADRP))
        result = (struct value){.known = true, .address = adr_target(word, address)};
    else if (a64->effect == A64_ADDS && !offset_of(word).field && a64->offset == 0)
        result = registers[a64->base];

    for (int i = 0; i < 2; i++) {
        struct value *const value = &registers[a64->registers[i]];
        if (a64->registers[i] == A64_NONE)
            continue;
        const bool stores = a64->effect == A64_STORES;
        struct spill *const spill = stores || a64->effect == A64_LOADS
                                        ? find_spill(state, a64, i, stores && value->known)
                                        : NULL;
        if (!stores)
            *value = spill ? spill->value : result;
        else if (spill)
            spill->value = *value;
    }
    if (a64->step)
        registers[a64->base].known = false;
    /* gcc keeps values in any register that it knows the callee to leave alone. */
    if (a64->flow == A64_CALL)
        registers[0].known = registers[A64_LR].known = false;
}

static void follow(struct function *function, struct state *state)
{
    while (state->index < function->count) {
        struct instruction *const at = &function->instructions[state->index];
        if (at->is_visited || at->is_data)
            return;
        at->is_visited = true;
        const struct a64 a64 = decode(at->word);
        execute(function, state, &a64);
        const uint32_t next = state->index + 1;
        if (a64.flow == A64_BRANCH || a64.flow == A64_JUMP) {
            state->index += (uint32_t)a64.target;
            g_array_append_val(function->pending, *state);
        }
        state->index = next;
        if (a64.flow == A64_JUMP_INDIRECT)
            g_array_append_val(function->switches, *state);
        if (a64.flow == A64_CALL && next < function->count && at[1].is_branched_to) {
            g_array_append_val(function->doubtful, *state);
            return;
        }
        if (a64.flow != A64_NEXT && a64.flow != A64_BRANCH && a64.flow != A64_CALL)
            return;
    }
}

static bool pop(GArray *states, struct state *state)
{
    if (states->len == 0)
        return false;
    *state = g_array_index(states, struct state, states->len - 1);
    g_array_set_size(states, states->len - 1);
    return true;
}

/* Code that no branch leads to is taken for a case of the nearest switch before it. */
static struct state state_for(const struct function *function, uint32_t index)
{
    const struct state *best = NULL;
    for (guint i = 0; i < function->switches->len; i++) {
        const struct state *const state = &g_array_index(function->switches, struct state, i);
        if (!best || index - state->index < index - best->index)
            best = state;
    }
    struct state state = best ? *best : (struct state){0};
    state.index = index;
    return state;
}

static bool is_padding(const struct instruction *at)
{
    return at->is_data || at->word == NOP || at->word == 0;
}

static void follow_all(struct function *function)
{
    for (uint32_t i = 0; i < function->count; i++) {
        if (function->instructions[i].is_visited || is_padding(&function->instructions[i]))
            continue;
        struct state state = state_for(function, i);
        do
            follow(function, &state);
        while (pop(function->pending, &state) || pop(function->doubtful, &state));
    }
}

void code_read_a64(struct code_reader *reader)
{
    const uint32_t count = (uint32_t)((reader->symbol->end - reader->symbol->start) / A64_SIZE);
    g_autofree struct instruction *instructions = g_new0(struct instruction, count);
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(struct state));
    g_autoptr(GArray) doubtful = g_array_new(false, false, sizeof(struct state));
    g_autoptr(GArray) switches = g_array_new(false, false, sizeof(struct state));
    struct function function = {
        reader, reader->symbol->start, count, instructions, pending, doubtful, switches};
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t address = function.start + (uint64_t)i * A64_SIZE;
        const int mapping = symtab_mapping(reader->functions, address);
        instructions[i].is_data = mapping ? mapping == 'd' : i && instructions[i - 1].is_data;
        instructions[i].word = word_at(reader->image, address);
        undo_linker(&function, i);
    }
    for (uint32_t i = 0; i < count; i++)
        if (!instructions[i].is_data)
            find_relative(&function, i);
    follow_all(&function);

    for (uint32_t i = 0; i < count; i++) {
        const struct instruction *const at = &instructions[i];
        if (is_padding(at))
            continue;
        code_add_instruction(reader, (uint64_t)i * A64_SIZE);
        code_add_number(reader, at->word & ~at->moving);
        if (at->has_target && at->variable)
            code_add_variable(reader, at->variable, at->target);
        else if (at->has_target)
            code_add_target(reader, at->target, at->size);
    }
}

/* ADRP and LDR, perhaps after BTI. */
uint64_t code_slot_a64(const struct image *image, uint64_t stub)
{
    stub += is(word_at(image, stub), ADRP) ? 0 : A64_SIZE;
    return adr_target(word_at(image, stub), stub) +
           (uint64_t)offset_of(word_at(image, stub + A64_SIZE)).bytes;
}
