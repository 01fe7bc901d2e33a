/* Limits of the runtime. To change one, define it alike for the runtime and for its callers. */
#ifndef TICKPROF_CONFIG_H
#define TICKPROF_CONFIG_H

/* Frame records that one walk follows, at most 250. Deeper stacks keep their innermost frames. */
#ifndef TKP_MAX_DEPTH
#define TKP_MAX_DEPTH 64
#endif

/* Ranges of code that tkp_init() takes, at most 16. */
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
