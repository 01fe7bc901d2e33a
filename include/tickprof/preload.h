/* How `tickprof record` tells the preloaded library what to do. Not for programs. */
#ifndef TICKPROF_PRELOAD_VARIABLE_H
#define TICKPROF_PRELOAD_VARIABLE_H

/* Its value is "INTERVAL_NS PATH". The library is first in LD_PRELOAD, and if that variable was set
 * before, a colon and its old value follow. */
#define TKP_RECORD_VARIABLE "TICKPROF_RECORD"

#endif
