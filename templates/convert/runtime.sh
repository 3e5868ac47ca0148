# Written by cargo freia convert. The part of the launcher that finds the runtime for a link.

print_quoted() {
    for word; do printf " '%s'" "$(printf %s "$word" | sed "s/'/'\\\\''/g")"; done
}

# Prints a script that runs a compiler from this folder, given its words and its machine's flags. Flags
# such as -mcpu are left out, since every processor of the triple has to run the runtime.
print_cross_compiler() {
    printf '#!/bin/sh\ncd%s && exec' "$(print_quoted "$PWD")"
    while [ $# -gt 0 ]; do
        case $1 in
        -target | --sysroot | -isysroot | -B) print_quoted "$1" "$2"; shift ;;
        -arch | -specs) shift ;;
        --target=* | --sysroot=* | -B* | [!-]*) print_quoted "$1" ;;
        esac
        shift
    done
    printf ' "$@"\n'
}

# All jobs build the same copy in the same folder, so that Cargo's lock lets one do the work.
cargo_builds() (
    # The `cc` crate also reads these with a prefix or a triple.
    unset MAKEFLAGS MFLAGS $(env | grep -Eo '^(HOST_|TARGET_)?(AR|CC|CFLAGS|CPPFLAGS)(_[a-z0-9_]+)?=' | tr -d =)
    # Only a cross build uses it, for the runtime's C.
    export TARGET_CC="$build/$runtime/$triple.sh"
    cd "$build/$runtime/rust" && CARGO_ENCODED_RUSTFLAGS='' "${CARGO:-cargo}" rustc "$@" \
        --package freia --release --lib --crate-type=staticlib --config profile.release.lto=true \
        --target "$triple" --target-dir "$build/$runtime/cargo" 2>"$scratch/messages"
)

build_runtime() {
    command -v "${CARGO:-cargo}" >/dev/null || {
        say "error: the runtime is built with Cargo, which is not on PATH; install Rust"
        return 1
    }
    say "building the runtime for $triple, once"
    if [ ! -d "$build/$runtime/rust" ]; then
        mkdir -p "$build/$runtime/$$" && cp -Rp "$support/rust" "$build/$runtime/$$" || return
        # This fails if another job was first.
        mv "$build/$runtime/$$/rust" "$build/$runtime" 2>/dev/null
        rm -rf "${build:?}/$runtime/$$"
    fi
    install_as "$scratch/compiler" "$build/$runtime/$triple.sh" || return
    cargo_builds --offline || cargo_builds ||
        { rm -f "$build/$runtime/rust/Cargo.lock"; cargo_builds --offline; } ||
        { cat "$scratch/messages" >&2; return 1; }
    built=$build/$runtime/cargo/$triple/release/libfreia.a
    # Rust's bitcode fails an older `clang -flto`.
    "$objcopy" -R .llvmbc -R .llvmcmd "$built" \
        "$scratch/built.a" 2>/dev/null && built=$scratch/built.a
    install_as "$built" "$library"
}

# Sets `library` to the place of the runtime. cargo-freia may have left this very one in its cache.
find_runtime() {
    triple=$(eval "$compiler $machine -dumpmachine") || return
    case $triple in
    arm*-linux-gnueabihf) triple=armv7-unknown-linux-gnueabihf ;;
    *-linux-*) triple=${triple%%-*}-unknown-linux-${triple##*-} ;;
    *-linux) triple=${triple%%-*}-unknown-linux-gnu ;;
    esac
    case "$triple $* " in
    i[34]86-* | x86_64-*" -m32 "*) triple=i686-${triple#*-} ;;
    riscv64-*) triple=riscv64gc-${triple#*-} ;;
    esac
    triple=${FREIA_RUST_TARGET:-$triple}
    library=${FREIA_CACHE_DIR:-${XDG_CACHE_HOME:-${HOME:-}/.cache}/cargo-freia}/$runtime/$triple/libfreia.a
    [ -f "$library" ] || library=$build/$runtime/$triple/libfreia.a
}

# Lists the FREIA functions of each file that its input names, after a line with the file's name.
list_functions() {
    while IFS= read -r file; do
        printf '%s %s\n' "$1" "$file"
        { nm -P --defined-only "$file"; nm -PD --defined-only "$file"; } 2>/dev/null | grep freia_
    done
}

# A shared library that carries the runtime would hide your own FREIA library. This sets `hidden` to
# the flags that bring yours in first. The linker finds the libraries, by linking them alone.
find_hidden_libraries() {
    [ -n "$linking" ] || return 0
    case " $* " in *" -static "*) return 0 ;; esac
    eval "$compiler $machine $linking"' -Wl,--unresolved-symbols=ignore-all -o "$scratch/libraries" \
        -Xlinker --dependency-file -Xlinker "$scratch/libraries.d"' >/dev/null 2>&1
    sed -n 's/\\//g; s/:$//p' "$scratch/libraries.d" >"$scratch/libraries" 2>/dev/null
    grep '\.so[^/]*$' "$scratch/libraries" | list_functions shared >"$scratch/functions"
    grep -q '^__freia_own_' "$scratch/functions" || return 0
    eval "printf '%s\n' $objects" | list_functions object >>"$scratch/functions"
    list_functions library <"$scratch/libraries" >>"$scratch/functions"
    printf 'word %s\n' "$@" | cat - "$scratch/functions" |
        awk "$(tr -d '\r' <"$support/link-order.awk")" >"$scratch/hidden" || return
    [ ! -s "$scratch/hidden" ] || hidden='@"$scratch/hidden"'
}

# Sets `libraries` to the flags that link the runtime, which is built if it is missing.
add_runtime() {
    objcopy=$(eval "$compiler -print-prog-name=objcopy")
    [ -f "$library" ] || {
        eval "print_cross_compiler $compiler $machine" >"$scratch/compiler"
        chmod +x "$scratch/compiler" && build_runtime
    } || return
    # It comes last, so the linker takes from it only what your own libraries lack.
    libraries='-Xlinker "$library" -lpthread -ldl -lm'
    # `-lfreia` means the runtime only if the linker finds no such library by itself.
    case " $* " in *" -lfreia "* | *" -l freia "* | *,-lfreia[,\ ]* | *" -l:libfreia.a "*)
        ! eval '"$@"' "$headers $libraries" 2>&1 </dev/null | grep -q -e -lfreia -e -l:libfreia.a ||
            libraries='-L"${library%/*}" '$libraries ;;
    esac
}
