$(call part_needs,formats,$(LENGTHEN) $(DEMO)/capture.tkp)
