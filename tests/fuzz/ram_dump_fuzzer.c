/* A dump of RAM. Its last byte also serves pipeline_begin(). */
#include "fuzzer.h"
#include "pipeline.h"
#include "support/memory_source.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    pipeline_begin(size ? bytes[size - 1] & ~1U : 0);
    read_memory((struct memory){bytes, size, 0}, pipeline_add, NULL, &(struct capture_summary){0},
                NULL);
    pipeline_end();
    return 0;
}
