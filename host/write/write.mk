# What the writers take from files that are not C.
GENERATED := $(BUILD)/generated
HOST_SOURCES += $(GENERATED)/pprof.pb-c.c

$(GENERATED)/%.pb-c.c $(GENERATED)/%.pb-c.h: host/write/%.proto
	@command -v protoc-c >/dev/null || { echo "tickprof needs protoc-c: run 'make setup'." >&2; exit 1; }
	$(call SAY,GEN) protoc-c --proto_path=$(<D) --c_out=$(@D) $<

# A file of the page, as the numbers of an array.
$(GENERATED)/%.bytes: host/write/page/%
	$(call SAY,GEN) od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

WRITERS_INCLUDE := $(GENERATED)/pprof.pb-c.h \
	$(patsubst host/write/page/%,$(GENERATED)/%.bytes,$(wildcard host/write/page/*))

host-packages $(call objects,lint,host/write/pprof.c host/write/html.c): $(WRITERS_INCLUDE)
