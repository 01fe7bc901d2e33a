/* Shares the UART between the profile and the program's own text. Callers hold the board's
 * lock. */
#ifndef LINK_H
#define LINK_H

#include <stddef.h>

/* Sends what the UART takes without waiting. It fetches a bounded number of packets. */
void link_pump(void);

/* Queues text, which leaves between packets. It waits only while the queue is full. */
void link_write(const char *text, size_t size);

/* A tkp_write_fn, for when nothing is queued. */
void link_send_and_wait(const void *bytes, size_t size, void *unused);

/* Sends everything that is queued, and every sample that has been taken. */
void link_flush(void);

#endif
