$(call part_needs,linux,$(PRELOAD) $(BENCH)/duktape $(BENCH)/handler_tickprof)
