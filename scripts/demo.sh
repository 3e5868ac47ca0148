#!/usr/bin/env bash
# Installs libclang if it is missing, and runs examples/sketch as written and accelerated.
# An argument names another profile than `release`.
set -euo pipefail
source "$(dirname "$0")/common.sh"

install_packages libclang-dev

profile=${1:-release}

sketch() {
    FREIA_TARGET=$1 cargo run --profile "$profile" --manifest-path examples/sketch/Cargo.toml -- "$2"
}

as_written=$(sketch none "$CARGO_TARGET_DIR/sketch-as-written.png")
accelerated=$(sketch cpu "$CARGO_TARGET_DIR/sketch.png")
echo
echo "As written:  $as_written"
echo "Accelerated: $accelerated"
cmp "$CARGO_TARGET_DIR/sketch-as-written.png" "$CARGO_TARGET_DIR/sketch.png"
echo "The two pictures are identical."
