# Duktape as clang builds it, without and with a sample profile of the demo's script.
FEEDBACK := $(BENCH)/feedback
FEEDBACK_FLAGS := -fdebug-info-for-profiling -DTKP_ENABLE=0
feedback_script_demo := examples/duktape/script.js
feedback_script_other := bench/parts/store.js
FEEDBACK_RUNS := $(foreach build,plain tuned,$(foreach script,demo other,$(FEEDBACK)/$(build)-$(script)))

$(FEEDBACK)/%.o: APP_CC = clang
$(FEEDBACK)/plain.o $(FEEDBACK)/tuned.o: $(DUKTAPE)/duktape.c | $(MUSL)
	$(call SAY,CC) $(APP_COMPILE) $(FEEDBACK_FLAGS) $(addprefix -fprofile-sample-use=,$(filter %.afdo,$^)) -c $< -o $@
$(FEEDBACK)/tuned.o: $(FEEDBACK)/demo.afdo

$(FEEDBACK)/demo.afdo: $(FEEDBACK)/training/capture.tkp $(TICKPROF)
	$(call SAY,CONV) $(TICKPROF) convert $< --elf $(<D)/firmware.elf -o $@

$(FEEDBACK)/training/firmware.elf: $(BENCH)/plain_main.o $(FEEDBACK)/plain.o $(DEMO_OBJECTS) $(FIRMWARE_PARTS)
	$(call SAY,LD) $(MAKE) link-firmware OUT=$(@D) HZ=20000 SRC="$(wordlist 1,2,$^) examples/duktape/script.S"

# Each is named BUILD-SCRIPT.
$(FEEDBACK_RUNS:%=%/firmware.elf): $(FEEDBACK)/%/firmware.elf: $(FEEDBACK)/plain.o $(FEEDBACK)/tuned.o \
		$(BENCH)/plain_main.o $(feedback_script_other) $(FIRMWARE_PARTS)
	$(call SAY,LD) $(MAKE) link-firmware OUT=$(@D) APP_LIBS=-Wl,--wrap=main \
		SRC="$(BENCH)/plain_main.o $(FEEDBACK)/$(firstword $(subst -, ,$*)).o examples/duktape/script.S bench/timed_main.c" \
		APP_CFLAGS='-DUNPROFILED -DSCRIPT=\"$(feedback_script_$(lastword $(subst -, ,$*)))\"'

$(call part_needs,store,$(call captures,text) $(FEEDBACK_RUNS:%=%/capture.tkp))
