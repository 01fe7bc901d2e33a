/* The ends of a run. Each sends the rest of the text and of the profile first. */
#ifndef CRASH_H
#define CRASH_H

#include "exception.h"

/* A crash ends with the status that a shell gives for the signal which Linux would have sent. */
enum crash_signal {
    SIGNAL_ILLEGAL = 4,
    SIGNAL_TRAP = 5,
    SIGNAL_ABORT = 6,
    SIGNAL_BUS = 7,
    SIGNAL_SEGMENT = 11,
};

/* If another core is ending the run, this one stops sampling and stays here. */
void crash_yield_if_ending(void);

_Noreturn void finish(int status);
_Noreturn void crash_because(const char *cause, const char *detail, int signal);
_Noreturn void crash_at(const char *cause, const struct exception_frame *frame, int signal);

#endif
