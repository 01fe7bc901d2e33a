$(TESTS)/host/damage_test: $(call sanitized,tests/support/recording.c)
