/* As much of Linux as an unchanged musl needs in order to run on the board. */
#ifndef LIBC_H
#define LIBC_H

#include "exception.h"

#define LIBC_PAGE_SIZE 4096U

/* Initializes musl, which runs constructors and then the program. */
_Noreturn void libc_start(void);

/* Serves the SVC that `frame` holds. */
void libc_system_call(struct exception_frame *frame);

#endif
