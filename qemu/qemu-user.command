qemu-aarch64 -singlestep
