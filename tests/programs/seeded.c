/* Linked with --wrap=tkp_init, this gives the board the entropy that the test has put in its RAM.
 */
#include "tickprof/tickprof.h"

#define SEED (*(volatile uint32_t *)0x4c000000) /* in the heap, which nothing clears */

enum tkp_status __real_tkp_init(const struct tkp_config *config);
enum tkp_status __wrap_tkp_init(const struct tkp_config *config);

enum tkp_status __wrap_tkp_init(const struct tkp_config *config)
{
    struct tkp_config seeded = *config;
    seeded.seed = SEED;
    return __real_tkp_init(&seeded);
}
