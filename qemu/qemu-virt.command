qemu-system-aarch64 -machine virt,gic-version=3 -cpu cortex-a53 -m 256M
