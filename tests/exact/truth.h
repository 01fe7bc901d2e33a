/* truth.bin holds one of these for each instruction that the stepper saw, in order. */
#ifndef TRUTH_H
#define TRUTH_H

#include <stdint.h>

struct truth {
    uint32_t pc;
    uint32_t depth;          /* calls that have not returned */
    uint32_t return_address; /* of the last of them; those before are as in earlier steps */
};

#endif
