/* Shares the UART between the profile and the program's own text. Calls must not nest: they come
 * from the link's interrupt, or with it held back. */
#ifndef LINK_H
#define LINK_H

#include <stddef.h>

/* Sends what the UART takes without waiting. It fetches a bounded number of packets. */
void link_pump(void);

/* Queues text, which leaves between packets. It waits only while the queue is full. */
void link_write(const char *text, size_t size);

/* Sends everything that is queued, and every sample that has been taken. */
void link_flush(void);

#endif
