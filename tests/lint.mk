# make lint: format, static analysis, and every source under both compilers with -Werror.
.PHONY: lint run-lint

C_FILES := $(shell find include core arch board host examples tests bench -name '*.[ch]')
SCRIPTS := .ci/run qemu/run tests/run $(filter-out %.mk,$(wildcard toolchain/*))

# What runs on the board is checked as the board's. The rest is checked as this machine's.
BOARD_C := $(filter %.c,$(RUNTIME_SOURCES) $(BOARD_SOURCES)) board/settings.c tests/exact/stepper.c
PROGRAM_C := $(wildcard examples/*/*.c tests/programs/*.c) tests/exact/workload.c \
	bench/sample_cost.c bench/timed_main.c
NATIVE_C := $(filter-out $(BOARD_C) $(PROGRAM_C),$(filter %.c,$(C_FILES)))

LINT_ARM64 = -Iinclude -Iboard -Iboard/$(BOARD) -Iarch/aarch64 -isystem $(DUKTAPE) \
	-DBOARD_HZ=1000 -DBOARD_BAUD=115200 -DBOARD_ARENA=65536 -DBOARD_BINARY=0 -D_GNU_SOURCE=
lint_native = $(filter $<,$(NATIVE_C))
# $(call lint_flags,COMPILER)
lint_flags = $(WARNINGS) -Werror $(if $(lint_native),$(TEST_CPPFLAGS) -DCROSS='""' -DBENCH_ARENA=0, \
	$(LINT_ARM64) $(call musl_headers,$(1)) $(if $(filter $<,$(PROGRAM_C)),-Wno-missing-prototypes))
lint_gcc = $(if $(lint_native),gcc,$(CROSS)gcc)
lint_target = $(if $(lint_native),,--target=aarch64-linux-gnu)

$(BUILD)/obj/lint/%.o: % .clang-tidy | $(MUSL)
	$(call SAY,LINT) $(lint_gcc) $(call lint_flags,$(lint_gcc)) -O2 -MMD -MP -c $< -o $@
	@clang $(lint_target) $(call lint_flags,clang) -fsyntax-only $<
	@clang-tidy --quiet $< -- $(lint_target) $(call lint_flags,clang) 2>/dev/null

lint:
	@toolchain/packages host target demo lint
	@$(CONTINUE) run-lint

run-lint: $(call objects,lint,$(filter %.c,$(C_FILES)))
	@clang-format --dry-run --Werror $(C_FILES)
	@shellcheck $(SCRIPTS)
