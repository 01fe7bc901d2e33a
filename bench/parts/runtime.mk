bench_steady := SRC="bench/steady.c bench/timed_main.c" APP_LIBS=-Wl,--wrap=main LINK=binary
bench_steady_unprofiled := $(bench_steady) APP_CFLAGS=-DUNPROFILED

$(BENCH)/bench: tests/support/footprint.c
run-bench: $(BENCH)/steady/capture.tkp $(BENCH)/steady_unprofiled/capture.tkp
