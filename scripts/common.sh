# Sourced by the other scripts. They all build in one folder, at the top of the repository.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$PWD/target}"

# Installs those of the named Debian packages that are missing.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu: install your system's equivalents of $* yourself." >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        if [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" != installed ]; then
            missing+=("$package")
        fi
    done
    [ "${#missing[@]}" -gt 0 ] || return 0
    [ "$(id -u)" -eq 0 ] || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    # One broken source fails the update, yet the others may still have the packages.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq ${APT_FLAGS:+"$APT_FLAGS"} "${missing[@]}"
}

# Gets Rust's standard library for a triple: from rustup, or else from conda-forge, with a
# toolchain to match that goes first on the path.
install_rust_target() {
    local triple=$1 version=1.94.0 prefix="$CARGO_TARGET_DIR/conda-rust"
    compgen -G "$(rustc --print target-libdir --target "$triple")/libstd-*" >/dev/null && return
    if [ ! -d "$prefix/lib/rustlib/$triple" ]; then
        rustup target add "$triple" && return
        if ! command -v micromamba >/dev/null; then
            echo "Install Rust's standard library for $triple: that takes rustup or micromamba." >&2
            return 1
        fi
        micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge \
            "rust=$version" "rust-std-$triple=$version"
    fi
    export PATH="$prefix/bin:$PATH"
}

# Gets `core` and `alloc` for a triple without an operating system: from rustup, or else built once from
# conda-forge's copy of their sources. Cargo then finds them through a variable.
install_bare_rust_target() {
    local triple=$1 version folder
    compgen -G "$(rustc --print target-libdir --target "$triple")/liballoc-*" >/dev/null && return
    version=$(rustc --version | cut -d ' ' -f 2)
    folder="$CARGO_TARGET_DIR/rust-$version-$triple"
    if [ ! -d "$folder/lib/rustlib/$triple/lib" ]; then
        rustup target add "$triple" && return
        micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "rust-src=$version"
        printf '[workspace]\n[package]\nname = "empty"\nedition = "2024"\n[lib]\npath = "lib.rs"\n' >"$folder/Cargo.toml"
        echo '#![no_std]' >"$folder/lib.rs"
        RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Cembed-bitcode=yes __CARGO_TESTS_ONLY_SRC_ROOT="$folder/lib/rustlib/src/rust/library" \
            cargo build --manifest-path "$folder/Cargo.toml" --target-dir "$folder/target" --target "$triple" \
            --release --config "profile.release.opt-level='s'" -Zbuild-std=core,alloc
        mkdir -p "$folder/lib/rustlib/$triple"
        mv "$folder/target/$triple/release/deps" "$folder/lib/rustlib/$triple/lib"
    fi
    export "CARGO_TARGET_$(tr a-z- A-Z_ <<<"$triple")_RUSTFLAGS=--sysroot=$folder"
}

# Runs two commands at once, so that no core waits. The second's output is shown when both have ended.
at_once() {
    local log first second status=0
    log=$(mktemp)
    "$1" &
    first=$!
    "$2" >"$log" 2>&1 &
    second=$!
    wait "$first" || status=$?
    wait "$second" || status=$?
    cat "$log"
    rm "$log"
    return "$status"
}

# Runs a command that builds the examples, in the folder and the profile of the packages that the
# tests make. They then share one build of the compiler.
with_test_packages() {
    CARGO_TARGET_DIR="$CARGO_TARGET_DIR/tmp/packages" CARGO_PROFILE_DEV_DEBUG=false "$@"
}
