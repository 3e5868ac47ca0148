#!/usr/bin/env bash
# Installs what the tests need, and runs them all.
set -euo pipefail
source "$(dirname "$0")/common.sh"

packages=(libclang-dev clang libclang-rt-dev g++ make cmake qemu-user)
packages+=(pocl-opencl-icd ocl-icd-libopencl1 oclgrind)
# On ARM the native compiler has the cross compiler's name.
[ "$(uname -m)" = aarch64 ] || packages+=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross)
install_packages "${packages[@]}"
install_rust_target aarch64-unknown-linux-gnu

cargo test --workspace --features freia/image,cargo-freia/__bindgen
scripts/demo.sh
"$CARGO_TARGET_DIR/debug/cargo-freia" compare examples/sketch --runs 1
cargo test --release --manifest-path examples/Cargo.toml
FREIA_TARGET=none cargo test --release --manifest-path examples/Cargo.toml -p rust-workloads
