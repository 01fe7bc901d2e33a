/* The names of statuses, in an object of their own for firmware that has no use for them. */
#include "tickprof/tickprof.h"

#define NAME(status)                                                                               \
    case status:                                                                                   \
        return #status

const char *tkp_status_name(enum tkp_status status)
{
    switch (status) {
        NAME(TKP_OK);
        NAME(TKP_ERROR_NOT_INITIALIZED);
        NAME(TKP_ERROR_BAD_CONFIG);
        NAME(TKP_ERROR_ARENA_TOO_SMALL);
        NAME(TKP_ERROR_BAD_CLOCK);
        NAME(TKP_ERROR_BAD_CORE);
        NAME(TKP_ERROR_BAD_INTERVAL);
        NAME(TKP_ERROR_ALREADY_STARTED);
        NAME(TKP_ERROR_NOT_STARTED);
        NAME(TKP_ERROR_ALREADY_PAUSED);
        NAME(TKP_ERROR_NOT_PAUSED);
        NAME(TKP_ERROR_BUSY);
    }
    return "(not a tkp_status)";
}
