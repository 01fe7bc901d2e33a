# make soak: ten million samples on four cores. It takes too long for CI.
.PHONY: soak run-soak

$(TESTS)/soak/soak_test: $(call sanitized,tests/soak/soak_test.c $(COMMANDS))
	$(LINK_TEST)

soak:
	@toolchain/packages host target test
	+@$(CONTINUE) run-soak

run-soak: $(TESTS)/soak/soak_test $(TESTS)/bin/tickprof
	@tests/run $(TESTS)/soak-counts $<
