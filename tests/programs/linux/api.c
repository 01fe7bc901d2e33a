/* Uses the API: api file|callback CAPTURE. It spends 300 ms in each of `early`, on a thread that is
 * older than the profiler, and `late`; and 100 ms in each of `paused` and `stopped`. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "burn.h"
#include "tickprof/linux.h"

#define EXPECT(call, status) ((call) == (status) ? (void)0 : exit(__LINE__))

static pthread_barrier_t started;

static void *early(void *unused)
{
    pthread_barrier_wait(&started);
    burn(300);
    return unused;
}

static void *late(void *unused)
{
    pthread_setname_np(pthread_self(), "latecomer");
    burn(300);
    return unused;
}

KEEP static void paused(void)
{
    burn(100);
}

KEEP static void stopped(void)
{
    burn(101);
}

static void save(const void *bytes, size_t size, void *file)
{
    fwrite(bytes, 1, size, file);
}

int main(int argc, char **argv)
{
    pthread_t threads[2];
    EXPECT(argc, 3);
    pthread_barrier_init(&started, NULL, 2);
    pthread_create(&threads[0], NULL, early, NULL);

    EXPECT(tkp_start(TKP_HZ(1000)), TKP_ERROR_NOT_INITIALIZED);
    EXPECT(tkp_linux_init(&(struct tkp_linux_config){0}), TKP_ERROR_BAD_CONFIG);
    EXPECT(tkp_linux_init(&(struct tkp_linux_config){.path = "/no/such/folder"}), TKP_ERROR_SYSTEM);
    EXPECT(errno, ENOENT);
    EXPECT(tkp_linux_init(&(struct tkp_linux_config){.path = "/dev/full"}), TKP_OK);
    EXPECT(tkp_start(TKP_HZ(1000)), TKP_OK);
    EXPECT(tkp_stop(), TKP_ERROR_SYSTEM);
    EXPECT(errno, ENOSPC);

    struct tkp_linux_config config = {.path = argv[2], .link = TKP_LINK_BINARY};
    if (strcmp(argv[1], "callback") == 0)
        config = (struct tkp_linux_config){.write = save, .user = fopen(argv[2], "w")};
    EXPECT(tkp_linux_init(&config), TKP_OK);
    EXPECT(tkp_start(TKP_HZ(20000)), TKP_ERROR_BAD_INTERVAL);
    EXPECT(tkp_start(TKP_HZ(1000)), TKP_OK);
    EXPECT(tkp_start(TKP_HZ(1000)), TKP_ERROR_ALREADY_STARTED);
    pthread_barrier_wait(&started);
    pthread_join(threads[0], NULL);

    EXPECT(tkp_pause(), TKP_OK);
    paused();
    EXPECT(tkp_stop(), TKP_OK);
    stopped();
    EXPECT(tkp_start(TKP_HZ(1000)), TKP_OK);
    pthread_create(&threads[1], NULL, late, NULL);
    pthread_join(threads[1], NULL);
    return 0; /* with no stop */
}
