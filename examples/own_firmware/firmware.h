/* A small firmware for QEMU's `virt` machine with a GICv2. It runs with the MMU off. */
#ifndef FIRMWARE_H
#define FIRMWARE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What start.S pushes for an interrupt, on the stack of the code that it interrupts. */
struct frame {
    uint64_t x[19], x29, x30, elr, spsr, padding;
};

extern const char text_start[], text_end[], stack_start[], stack_end[];

void uart_write(const void *bytes, size_t size, void *unused);
void enable_interrupt(uint32_t intid, uint8_t priority);
void handle_irq(const struct frame *frame);

#endif
