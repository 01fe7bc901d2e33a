# Makes long captures out of short ones. It is built for speed, since it takes millions of samples.
LENGTHEN := $(TESTS)/bin/lengthen

$(BUILD)/obj/lengthen/%.o: % | host-packages
	$(call SAY,CC) $(CC) $(WARNINGS) $(TEST_CPPFLAGS) -O2 -MMD -MP -c $< -o $@

$(LENGTHEN): $(call objects,lengthen,tests/long/lengthen.c $(FAKE_TARGET)) $(call objects,host,$(HOST_LIBRARY))
	$(call SAY,LD) $(CC) $^ $(HOST_LIBS) -lcmocka -o $@

$(TESTS)/e2e/trace_test $(TESTS)/e2e/output_test $(TESTS)/viewers/viewers_test: | $(LENGTHEN)
