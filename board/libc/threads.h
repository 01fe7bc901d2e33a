/* A thread has a core to itself, from its start to its end. So there is no scheduler. */
#ifndef THREADS_H
#define THREADS_H

#include <stdbool.h>

#include "exception.h"

/* Whether the program is linked with pthread_create(). If not, the other cores are left off. */
bool threads_are_wanted(void);

long thread_id(void);

/* Serves set_tid_address(). */
long thread_set_cleared_at_end(void *word);

/* Serves clone(). With no core idle it gives -EAGAIN. */
long thread_create(const struct exception_frame *frame);

/* Serves exit(): idles, and returns with the next thread's registers in `frame`. */
void thread_end_and_take_next(struct exception_frame *frame);

#endif
