#!/usr/bin/env bash
# Runs the FREIA workloads and random programs on other processors, under qemu-user.
# Usage: sweep-boards.sh [BOARD...]. GENERATED_SEED and GENERATED_COUNT choose the random ones.
set -euo pipefail
source "$(dirname "$0")/common.sh"

install_packages clang libclang-dev qemu-user gcc-arm-linux-gnueabihf libc6-dev-armhf-cross \
    gcc-arm-linux-gnueabi libc6-dev-armel-cross gcc-riscv64-linux-gnu libc6-dev-riscv64-cross

hard='qemu-arm -L /usr/arm-linux-gnueabihf -cpu'
soft='qemu-arm -L /usr/arm-linux-gnueabi -cpu'
armv6='-marm -march=armv6 -mfpu=vfp'
# A compiler and its emulator. Debian's hard-float C library needs ARMv7, so a true ARMv6 gets the other one.
declare -A boards=(
    [neon]="arm-linux-gnueabihf-gcc|$hard cortex-a9"
    [no-neon]="arm-linux-gnueabihf-gcc|$hard cortex-a9,neon=off"
    [clang-neon]="clang --target=arm-linux-gnueabihf -mcpu=cortex-a9 -mfpu=neon -mfloat-abi=hard|$hard cortex-a9"
    [armv6]="arm-linux-gnueabi-gcc $armv6 -mfloat-abi=softfp|$soft arm1176"
    [armv6-on-armv7]="arm-linux-gnueabihf-gcc $armv6|$hard cortex-a7"
    [soft-float]="arm-linux-gnueabi-gcc|$soft arm926"
    [riscv64]="riscv64-linux-gnu-gcc|qemu-riscv64 -L /usr/riscv64-linux-gnu"
)

check() {
    cargo test --workspace --features freia/image,cargo-freia/__bindgen "$@" -- --nocapture
}

export GENERATED_COUNT=${GENERATED_COUNT:-100} GENERATED_TARGETS=cpu
[ $# -gt 0 ] || set -- "${!boards[@]}"
for board; do
    [ -v "boards[$board]" ] || { echo "unknown board $board; the boards are ${!boards[*]}" >&2; exit 2; }
    export GENERATED_CC=${boards[$board]%|*} GENERATED_RUNNER=${boards[$board]#*|}
    export GENERATED_FLAGS="--cc $GENERATED_CC -O1"
    echo "$board: $GENERATED_CC"
    check --test cross workloads_are_right_on_a_board
    check --test generated c_programs
    case $GENERATED_RUNNER in *cortex-a[79]) check --lib 32_bit_arm ;; esac
done
