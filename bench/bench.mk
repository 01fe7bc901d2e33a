# make bench: the figures, beside their targets and the peers. PARTS= picks files of parts/.
.PHONY: bench run-bench

BENCH := $(BUILD)/bench
BENCH_ARENA := 13312
BENCH_CPPFLAGS = $(HOST_CPPFLAGS) -Itests -Ibench -DTEST_BUILD='"$(BUILD)"' -DCROSS='"$(CROSS)"' \
	-DDEMO_OBJECTS='"$(DEMO_OBJECTS)"' -DBENCH_ARENA=$(BENCH_ARENA)

BENCH_FIRMWARE := binary text unprofiled dense costs costs_cores labelled labelled_unprofiled
TIMED := APP_LIBS=-Wl,--wrap=main ARENA=$(BENCH_ARENA)
TIMED_DEMO := SRC="$(BENCH)/plain_main.o $(filter-out %/main.c.o,$(DEMO_OBJECTS)) bench/timed_main.c" $(TIMED)
LABELLED_DEMO := SRC="$(DEMO_OBJECTS) bench/timed_main.c" $(TIMED)
bench_labelled := $(LABELLED_DEMO) LINK=binary
bench_labelled_unprofiled := $(LABELLED_DEMO) APP_CFLAGS=-DUNPROFILED
bench_binary := $(TIMED_DEMO) LINK=binary APP_CFLAGS=-Wl,-Map=$(BENCH)/binary.map
bench_text := $(TIMED_DEMO)
bench_unprofiled := $(TIMED_DEMO) APP_CFLAGS=-DUNPROFILED
bench_dense := $(TIMED_DEMO) HZ=100000
bench_costs := SRC=bench/costs.c APP_CFLAGS=-Iarch/aarch64
bench_costs_cores := SRC=bench/costs.c APP_CFLAGS="-Iarch/aarch64 -DCORES"

$(BENCH)/plain_main.o: examples/duktape/main.c | $(MUSL)
	$(call SAY,CC) $(APP_COMPILE) -DTKP_ENABLE=0 -isystem $(DUKTAPE) -c $< -o $@

$(BENCH)/%/firmware.elf: $(BENCH)/plain_main.o $(DEMO_OBJECTS) $(FIRMWARE_PARTS) $(wildcard bench/*.[cm]*)
	$(call SAY,LD) $(MAKE) link-firmware $(bench_$*) OUT=$(@D)

$(BENCH)/duktape.o: $(DUKTAPE)/duktape.c
	$(call SAY,CC) $(CC) -O2 -g -fno-omit-frame-pointer -c $< -o $@

$(BENCH)/duktape: examples/duktape/main.c examples/duktape/script.S bench/repeat_main.c \
		$(BENCH)/duktape.o examples/duktape/script.js
	$(call SAY,LD) $(CC) -O2 -g -fno-omit-frame-pointer -DTKP_ENABLE=0 -Iinclude -isystem $(DUKTAPE) $(filter-out %.js,$^) \
		-Wl,--wrap=main -lm -o $@

$(BENCH)/handler_%: bench/handler_cost.c $(LINUX_LIBRARY)
	$(call SAY,LD) $(CC) $(WARNINGS) -D_GNU_SOURCE -O2 -g -fno-omit-frame-pointer -Iinclude $< \
		$(if $(filter gperftools,$*),-DPEER -lprofiler,$(LINUX_LIBRARY)) -o $@

$(BENCH)/bench: bench/table.c $(sort $(wildcard bench/parts/*.c)) $(COMMANDS) bench/bench.mk
	$(call SAY,LD) $(CC) $(WARNINGS) $(BENCH_CPPFLAGS) -O2 $(filter %.c,$^) $(HOST_LIBS) -lcmocka -o $@

bench:
	@toolchain/packages host target demo bench
	+@$(CONTINUE) run-bench

run-bench: $(TICKPROF) $(PRELOAD) $(BENCH_FIRMWARE:%=$(BENCH)/%/capture.tkp) \
		$(addprefix $(BENCH)/,bench duktape handler_tickprof handler_gperftools)
	@$(BENCH)/bench $(PARTS)

include $(wildcard bench/parts/*.mk)
