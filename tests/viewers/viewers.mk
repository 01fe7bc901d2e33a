# make test-viewers: outputs in the real viewers.
.PHONY: test-viewers run-viewer-tests

# Node finds its modules beside the script, so both go into the build folder.
$(TESTS)/viewers/node_modules: tests/viewers/package.json
	$(call SAY,NPM) cp $< $(@D) && cd $(@D) && npm install --silent --no-audit --no-fund && touch $(@F)

$(TESTS)/viewers/%.mjs: tests/viewers/%.mjs
	$(call SAY,COPY) cp $< $@

test-viewers:
	@toolchain/packages host target demo test viewers
	+@$(CONTINUE) run-viewer-tests

run-viewer-tests: $(addprefix $(TESTS)/,viewers/viewers_test viewers/node_modules bin/tickprof) \
		$(patsubst tests/%,$(TESTS)/%,$(wildcard tests/viewers/*.mjs)) $(DEMO)/capture.tkp
	@tests/run $(TESTS)/viewer-counts $<
