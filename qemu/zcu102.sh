# shellcheck shell=bash disable=SC2034,SC2154
levels=([1]="" [2]=",virtualization=on" [3]=",secure=on")
export QEMU_AUDIO_DRV=none
command=(qemu-system-aarch64 -machine "xlnx-zcu102${levels[${el:-1}]}" -smp 4 -m 256M)
