/* Access to AArch64 system registers, by the names in Arm's manual. */
#ifndef TICKPROF_SYSREG_H
#define TICKPROF_SYSREG_H

#include <stdint.h>

#define READ_SYSREG(name)                                                                          \
    __extension__({                                                                                \
        uint64_t value_;                                                                           \
        __asm__ volatile("mrs %0, " #name : "=r"(value_));                                         \
        value_;                                                                                    \
    })

#define WRITE_SYSREG(name, value)                                                                  \
    __asm__ volatile("msr " #name ", %x0" : : "rZ"((uint64_t)(value)) : "memory")

#define ISB() __asm__ volatile("isb" : : : "memory")
#define DSB() __asm__ volatile("dsb sy" : : : "memory")

#define CNT_CTL_ENABLE 1U

#endif
