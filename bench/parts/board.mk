$(call part_needs,board,$(call captures,binary text unprofiled labelled labelled_unprofiled) \
	$(BENCH)/duktape $(foreach file,native profiled/capture.tkp unprofiled/capture.tkp,$(call of_each,$(file))))
