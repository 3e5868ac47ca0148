#!/usr/bin/env bash
# Installs what the tests need, and runs them all.
set -euo pipefail
source "$(dirname "$0")/common.sh"

install() {
    local packages=(libclang-dev clang libclang-rt-dev g++ git make cmake qemu-user clang-format)
    packages+=(lld ccache libopencv-dev pkg-config ffmpeg)
    packages+=(pocl-opencl-icd ocl-icd-libopencl1 oclgrind)
    # On ARM the native compiler has the cross compiler's name.
    [ "$(uname -m)" = aarch64 ] || packages+=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross)
    packages+=(gcc-arm-linux-gnueabihf libc6-dev-armhf-cross)
    install_packages "${packages[@]}"
    # What these recommend, such as a C library for microcontrollers, takes gigabytes.
    APT_FLAGS=--no-install-recommends install_packages gcc-arm-none-eabi qemu-system-arm
}

workspace() {
    cargo test --workspace --features freia/image,cargo-freia/__bindgen "$@"
}

build() {
    workspace --no-run
}

commands() {
    workspace --test '[!grw]*' # The others even out the two halves.
}

units_and_examples() {
    workspace --lib --bins
    workspace --doc
    workspace --test '[grw]*'
    local examples=(--manifest-path examples/Cargo.toml) freia="$CARGO_TARGET_DIR/debug/cargo-freia"
    with_test_packages scripts/demo.sh dev
    with_test_packages "$freia" compare examples/sketch --profile dev --runs 1
    with_test_packages cargo test "${examples[@]}"
    FREIA_TARGET=none with_test_packages cargo test "${examples[@]}" -p rust-workloads
}

install_rust_target aarch64-unknown-linux-gnu
install_bare_rust_target thumbv6m-none-eabi
at_once install build
at_once commands units_and_examples
