/* What libFuzzer calls, and what its targets share. */
#ifndef FUZZER_H
#define FUZZER_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* In an input of the records' fuzzer, this stands between segments. */
#define SEGMENT_SEPARATOR "\xf7\xc1~~"

#endif
