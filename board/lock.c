#include "lock.h"

#include <stdatomic.h>

#include "cpu.h"
#include "crash.h"
#include "drivers/intc.h"

static _Atomic uint32_t owner; /* its core's number plus 1 */

bool board_try_lock(void)
{
    uint32_t nobody = 0;
    return atomic_compare_exchange_strong(&owner, &nobody, this_core() + 1);
}

void board_release(void)
{
    atomic_store_explicit(&owner, 0, memory_order_release);
}

bool board_seize_lock(void)
{
    return owner == this_core() + 1 || board_try_lock();
}

uint32_t board_lock(void)
{
    const uint32_t held = intc->hold(INTC_PRIORITY_LINK);
    for (crash_yield_if_ending(); !board_try_lock(); crash_yield_if_ending())
        relax();
    return held;
}

void board_unlock(uint32_t held)
{
    board_release();
    intc->hold(held);
}
