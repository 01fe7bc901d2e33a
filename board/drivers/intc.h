/* An interrupt controller, as the board uses one. */
#ifndef INTC_H
#define INTC_H

#include <stdint.h>

/* A lower value preempts a higher one. Both are far enough apart for a controller with only 16
 * levels, and for the non-secure view of one, which halves their distance. */
enum intc_priority {
    INTC_PRIORITY_SAMPLER = 0x00,
    INTC_PRIORITY_LINK = 0xc0,
    INTC_PRIORITY_NONE = 0xff,
};

#define INTC_SPURIOUS 1020 /* and above */

void intc_init(void);
void intc_enable(uint32_t intid, enum intc_priority priority);

/* Takes the most urgent pending interrupt. Until intc_end(), only more urgent ones are raised. */
uint32_t intc_acknowledge(void);
void intc_end(uint32_t intid);

/* Holds back interrupts of `priority` and less urgent ones. Returns the setting before. */
uint32_t intc_hold(uint32_t priority);

#endif
