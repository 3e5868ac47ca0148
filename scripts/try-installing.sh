#!/usr/bin/env bash
# Installs the last commit from a git URL and from its packaged crates, deletes what each came from,
# and uses the command elsewhere. It takes several minutes, so the tests do not run it.
set -euo pipefail
source "$(dirname "$0")/common.sh"

install_packages libclang-dev make
repository=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Cargo keeps its clones in a home of their own, so that they can be deleted too.
usual_home=${CARGO_HOME:-$HOME/.cargo}
export CARGO_HOME="$CARGO_TARGET_DIR/installing/home" CARGO_TARGET_DIR="$CARGO_TARGET_DIR/installing"
mkdir -p "$CARGO_HOME"
for kept in registry config.toml; do
    [ ! -e "$usual_home/$kept" ] || ln -sf "$usual_home/$kept" "$CARGO_HOME"
done
export PATH="$work/root/bin:$PATH" FREIA_CACHE_DIR="$work/cache"
unset FREIA_TARGET
unoptimised=(--config profile.dev.package.freia.opt-level=0)

# Runs a form of the program that `new` makes, and checks that helpers did all its work.
check() {
    local printed
    rm -f "$work/stats.json"
    printed=$(FREIA_STATS="$work/stats.json" "$@")
    if [ "$printed" != "596 pixels of outline" ] || ! grep -q '"library_ops": 0,' "$work/stats.json"; then
        echo "$PWD: $*: printed \`$printed\`, with $(cat "$work/stats.json")" >&2
        exit 1
    fi
}

# Makes and runs a project in each language, in the new workspace `$1`. They must depend on `$2`.
try_projects() {
    mkdir "$work/$1" && cd "$work/$1"
    printf '[workspace]\nresolver = "3"\n' >Cargo.toml
    for language in rust c; do
        cargo freia new "in-$language" --lang "$language"
        grep -F "$2" "in-$language/Cargo.toml"
        check cargo freia run --package "in-$language" "${unoptimised[@]}"
    done
}

# Compiles and converts the C of those projects.
try_c() {
    cargo freia cc -O2 in-c/c/*.c -o compiled
    check ./compiled
    cp -r in-c/c legacy
    printf 'program: main.o pipeline.o\n\t$(CC) $(LDFLAGS) $^ $(LDLIBS) -o $@\n' >legacy/Makefile
    cargo freia convert legacy --out-dir converted
    make -C converted
    check converted/program
}

git clone --quiet "$repository" clone
cargo package --quiet --workspace --no-verify --manifest-path clone/Cargo.toml --target-dir packed

cargo install --debug --root root "${unoptimised[@]}" --git "file://$work/clone" cargo-freia
(try_projects "with the repository" "git = \"file://$work/clone\"")
rm -rf clone "$CARGO_HOME/git"
(try_projects "without the repository" vendor-freia; try_c)
rm -rf root

# Until the crates are published, the command's own are found through patches.
mkdir crates
patches=()
for crate in packed/package/*.crate; do
    tar -xf "$crate" -C crates
    unpacked=$(basename "$crate" .crate)
    [ "${unpacked%-*}" = cargo-freia ] ||
        patches+=(--config "patch.crates-io.${unpacked%-*}.path='$work/crates/$unpacked'")
done
cargo install --debug --root root "${unoptimised[@]}" --path crates/cargo-freia-* "${patches[@]}"
rm -rf crates packed
(try_projects "without the crates" vendor-freia; try_c)

echo "Both ways of installing give a command that works."
