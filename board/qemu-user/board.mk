BOARD_SOURCES := board/qemu-user/start.c
BOARD_RUNTIME := $(call linux_library_for,aarch64-linux-musl)
BOARD_LDFLAGS := $(MUSL_LIB)/crt1.o
BOARD_HZ_MAX := 10000
