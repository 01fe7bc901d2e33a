# shellcheck shell=bash
fail 1 "QEMU 7.2 has no model of the Raspberry Pi 4; build for raspi3 to try the program here"
