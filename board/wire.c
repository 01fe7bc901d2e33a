#include "wire.h"

#include "board.h"
#include "cpu.h"
#include "drivers/uart.h"

#define BITS_A_BYTE 10
#define FIFO_SIZE 32

/* When the last byte will have left, in 256ths of a tick. */
static uint64_t busy_until;

static uint64_t byte_time(void)
{
    return (READ_SYSREG(cntfrq_el0) * BITS_A_BYTE << 8) / board_settings.baud + 1;
}

size_t wire_send(const uint8_t *bytes, size_t size)
{
    if (!board_settings.paced || size == 0)
        return uart_send(bytes, size);
    const uint64_t now = now_ticks() << 8;
    const uint64_t each = byte_time();
    const uint64_t waiting = busy_until > now ? (busy_until - now + each - 1) / each : 0;
    const size_t room = waiting < FIFO_SIZE ? FIFO_SIZE - waiting : 0;
    const size_t sent = uart_send(bytes, size < room ? size : room);
    busy_until = (busy_until > now ? busy_until : now) + sent * each;
    return sent;
}

/* The drain's timer stands in for the UART's interrupt. */
void wire_interrupt_on_room(bool wanted)
{
    uart_interrupt_on_room(wanted && !board_settings.paced);
    if (wanted && board_settings.paced) {
        const uint64_t half_empty = now_ticks() + (FIFO_SIZE / 2 * byte_time() >> 8);
        if (half_empty < READ_SYSREG(cntp_cval_el0))
            WRITE_SYSREG(cntp_cval_el0, half_empty);
    }
}

void wire_wait_until_sent(void)
{
    uart_wait_until_sent();
}
