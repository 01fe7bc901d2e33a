/* AMD's ZCU102, a Zynq UltraScale+ with four Cortex-A53s. The FSBL has set up DDR, clocks and pins.
 */
#ifndef WIRING_H
#define WIRING_H

#define RAM_START 0x00000000
#define RAM_SIZE 0x10000000
#define LOAD_ADDRESS 0x00280000

#define DEVICES_START 0xf9000000
#define DEVICES_SIZE 0x06e00000

#define GICD_BASE 0xf9010000
#define GICC_BASE 0xf9020000

#define UART_BASE 0xff000000
#define UART_CLOCK_HZ 100000000
#define INTID_UART 53

#endif
