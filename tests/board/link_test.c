/* The link on a UART that fills up, which QEMU's never does. */
#include <string.h>

#include "link.h"
#include "support/test.h"
#include "tickprof/tickprof.h"
#include "wire.h"

#define PACKET "<0123456789012345678901234567890123456789>"

static struct {
    char wire[1 << 16];
    size_t sent;
    size_t room;
    bool trickles; /* it gains a byte of room each time it is found full */
    bool interrupt_wanted;
    unsigned packets; /* that the runtime has ready */
} fake;

size_t wire_send(const uint8_t *bytes, size_t size)
{
    const size_t count = size < fake.room ? size : fake.room;
    memcpy(fake.wire + fake.sent, bytes, count);
    fake.sent += count;
    fake.room += (size_t)(fake.trickles && count < size) - count;
    return count;
}

void wire_interrupt_on_room(bool wanted)
{
    fake.interrupt_wanted = wanted;
}

void wire_wait_until_sent(void)
{
}

size_t tkp_drain(void *buffer, size_t capacity)
{
    assert_true(capacity >= sizeof PACKET);
    if (fake.packets == 0)
        return 0;
    fake.packets--;
    memcpy(buffer, PACKET, sizeof PACKET);
    return sizeof PACKET - 1;
}

enum tkp_status tkp_flush(tkp_write_fn *write, void *user)
{
    for (; fake.packets; fake.packets--)
        write(PACKET, sizeof PACKET - 1, user);
    return TKP_OK;
}

static int reset(void **state)
{
    (void)state;
    memset(&fake, 0, sizeof fake);
    return 0;
}

static void serve_interrupts(void)
{
    while (fake.interrupt_wanted) {
        fake.room = 16;
        link_pump();
    }
}

TEST(a_full_uart_stalls_nobody_and_lines_take_turns_with_packets)
{
    fake.packets = 3;
    fake.room = 5;
    link_pump();
    link_write("one\ntwo\n", 8);
    link_pump();
    assert_int_equal(fake.sent, 5);
    serve_interrupts();
    assert_string_equal(fake.wire, PACKET PACKET "one\n" PACKET "two\n");
}

TEST(text_longer_than_the_queue_arrives_whole_and_starves_no_packet)
{
    static char text[10000];
    memset(text, 'x', sizeof text);
    fake.trickles = true;
    fake.packets = 10;
    link_write(text, sizeof text);
    assert_int_equal(fake.packets, 0);
    link_flush();

    unsigned packets = 0;
    for (const char *at = fake.wire; (at = strstr(at, PACKET)); at++)
        packets++;
    assert_int_equal(packets, 10);
    assert_int_equal(fake.sent, sizeof text + 10 * strlen(PACKET));
}

TEST(one_pump_does_a_bounded_amount_of_work)
{
    fake.room = sizeof fake.wire;
    fake.packets = 100;
    link_pump();
    assert_in_range(fake.packets, 90, 99);
}

TEST(a_flush_completes_the_packet_in_flight_first)
{
    fake.packets = 2;
    fake.room = 5;
    link_pump();
    link_write("bye\n", 4);
    fake.trickles = true;
    link_flush();
    assert_string_equal(fake.wire, PACKET "bye\n" PACKET);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_full_uart_stalls_nobody_and_lines_take_turns_with_packets, reset),
        cmocka_unit_test_setup(text_longer_than_the_queue_arrives_whole_and_starves_no_packet,
                               reset),
        cmocka_unit_test_setup(one_pump_does_a_bounded_amount_of_work, reset),
        cmocka_unit_test_setup(a_flush_completes_the_packet_in_flight_first, reset),
    };
    return cmocka_run_group_tests_name("link", tests, NULL, NULL);
}
