run-bench: $(LENGTHEN) $(DEMO)/capture.tkp
