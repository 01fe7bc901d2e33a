/* Limits of the runtime. To change one, define it alike for the runtime and for its callers. */
#ifndef TICKPROF_CONFIG_H
#define TICKPROF_CONFIG_H

/* 1 when the runtime is built for Linux, whose settings are then in arch/linux/. */
#ifndef TKP_HOSTED
#define TKP_HOSTED 0
#endif

/* Frame records that one walk follows, at most 250. Deeper stacks keep their innermost frames. */
#ifndef TKP_MAX_DEPTH
#define TKP_MAX_DEPTH 64
#endif

/* Ranges of code that tkp_init() takes, at most 256. */
#ifndef TKP_MAX_CODE_RANGES
#define TKP_MAX_CODE_RANGES 4
#endif

/* Stacks that tkp_init() takes. */
#ifndef TKP_MAX_STACKS
#define TKP_MAX_STACKS 8
#endif

/* Instructions lie at multiples of 1 << TKP_CODE_SHIFT, so these low bits are not sent. */
#ifndef TKP_CODE_SHIFT
#define TKP_CODE_SHIFT 2
#endif

#endif
