# shellcheck shell=bash disable=SC2034,SC2154
levels=([1]="" [2]=",virtualization=on" [3]=",secure=on")
command=(qemu-system-aarch64 -machine "virt,gic-version=${gic:-3}${levels[${el:-1}]}"
    -cpu cortex-a53 -smp 4 -m 256M)
