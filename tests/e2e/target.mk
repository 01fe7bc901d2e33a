$(TESTS)/e2e/target_test: $(call sanitized,tests/support/footprint.c)
