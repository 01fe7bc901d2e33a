#include "link.h"

#include "tickprof/tickprof.h"
#include "wire.h"

#define QUEUE_SIZE 2048U
#define TEXT_TURN 256U /* of a longer line, so much is sent before a packet may cut in */
#define PACKETS_A_PUMP 4

static struct {
    uint8_t bytes[TKP_DRAIN_BEST];
    size_t size, sent;
} packet;

static struct {
    uint8_t bytes[QUEUE_SIZE];
    size_t head, tail; /* counted without wrapping */
    size_t turn;       /* bytes that go before the next packet */
} queue;

/* This and send_text() return false if the UART filled up first. */
static bool send_packet(void)
{
    packet.sent += wire_send(packet.bytes + packet.sent, packet.size - packet.sent);
    return packet.sent == packet.size;
}

static bool send_text(void)
{
    for (; queue.turn; queue.turn--, queue.tail++)
        if (!wire_send(&queue.bytes[queue.tail % QUEUE_SIZE], 1))
            return false;
    return true;
}

/* Text and packets take turns. A turn of text is a line, so that lines arrive in one piece. */
static void plan_text(void)
{
    while (queue.turn < TEXT_TURN && queue.tail + queue.turn != queue.head)
        if (queue.bytes[(queue.tail + queue.turn++) % QUEUE_SIZE] == '\n')
            break;
}

void link_pump(void)
{
    bool room;
    unsigned packets = 0;
    while ((room = send_packet() && send_text())) {
        packet.sent = 0;
        packet.size = packets < PACKETS_A_PUMP ? tkp_drain(packet.bytes, sizeof packet.bytes) : 0;
        packets += packet.size != 0;
        plan_text();
        if (packet.size == 0 && queue.turn == 0)
            break;
    }
    wire_interrupt_on_room(!room);
}

void link_write(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        while (queue.head - queue.tail == QUEUE_SIZE)
            link_pump();
        queue.bytes[queue.head++ % QUEUE_SIZE] = (uint8_t)text[i];
    }
}

void link_send_and_wait(const void *bytes, size_t size, void *unused)
{
    (void)unused;
    for (size_t sent = 0; sent < size;)
        sent += wire_send((const uint8_t *)bytes + sent, size - sent);
}

void link_flush(void)
{
    queue.turn = queue.head - queue.tail;
    while (!send_packet() || !send_text()) {
    }
    tkp_flush(link_send_and_wait, NULL);
    wire_wait_until_sent();
}
