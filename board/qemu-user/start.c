/* The `qemu-user` board: a static Linux program, whose standard output is its console. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "board.h"
#include "tickprof/linux.h"

static void send(const void *bytes, size_t size, void *unused)
{
    (void)unused;
    for (ssize_t sent = 0; size && sent >= 0;
         bytes = (const char *)bytes + sent, size -= (size_t)sent)
        sent = write(STDOUT_FILENO, bytes, size);
}

__attribute__((constructor)) static void start(void)
{
    setvbuf(stdout, NULL, _IOLBF, 0); /* so that no packet lands inside a line */
    enum tkp_status status = tkp_linux_init(&(struct tkp_linux_config){
        .write = send, .link = board_settings.binary ? TKP_LINK_BINARY : TKP_LINK_TEXT});
    if (status == TKP_OK)
        status = tkp_start(TKP_HZ(board_settings.hz));
    if (status != TKP_OK) {
        fprintf(stderr, "crash: the profiler cannot start: %s\n", tkp_status_name(status));
        abort();
    }
}
