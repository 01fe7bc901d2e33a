/* The UART at the speed that was asked for. An emulator's has no speed, so if the firmware was
 * built with BAUD, this keeps to it by the clock. The functions are those of drivers/uart.h. */
#ifndef WIRE_H
#define WIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

size_t wire_send(const uint8_t *bytes, size_t size);
void wire_interrupt_on_room(bool wanted);
void wire_wait_until_sent(void);

#endif
