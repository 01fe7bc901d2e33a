# shellcheck shell=bash disable=SC2034
command=(qemu-aarch64 -singlestep)
