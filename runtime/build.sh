# Builds the runtime for a C compiler, once, and prints the libraries to link, one a line. `cargo freia cc` and
# converted trees run this; `build.rs` does the same for Cargo.
#
#     sh build.sh CACHE 'PARTS' COMPILER [FLAG...]
#
# The flags are those that describe the machine. The library needs nothing but the compiler and `ar`. Two parts are
# in Rust, `png` and `simulators`: each is printed if it is there, and built if PARTS names it.
set -u
sources=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd) || exit
cache=$1 parts=$2
shift 2
# Where `cc` on the path is a launcher of ours, it must do no more than compile.
export __FREIA_NESTING=1

say() { printf 'freia: %s\n' "$*" >&2; }

command -v "$1" >/dev/null || { say "error: cannot run \`$1\`"; exit 1; }

# The C library's version counts too, where there is one.
macros=$(printf '#if defined(__unix__)\n#include <limits.h>\n#endif\n' | "$@" -w -dM -E -x c - 2>/dev/null) ||
    macros=$("$@" -w -dM -E -x c /dev/null) || exit
defines() { case $macros in *"#define $1 "*) ;; *) return 1 ;; esac; }
is_bare() { defines FREIA_RT_BARE || ! { defines __unix__ || defines __APPLE__ || defines _WIN32; }; }

# Rust's name for the machine. A compiler's own name does not tell its flags' architecture or ABI.
triple=$("$@" -dumpmachine) || exit
architecture=${triple%%-*} abi=gnu
case $triple in *musl*) abi=musl ;; *uclibc*) abi=uclibc ;; esac
if defines __x86_64__; then
    architecture=x86_64
    ! defines __ILP32__ || abi=${abi}x32
elif defines __i386__; then
    architecture=i686
elif defines __AARCH64EL__; then
    architecture=aarch64
elif defines __ARMEL__; then
    case $macros in
    *'#define __ARM_ARCH 4'*) architecture=armv4t ;;
    *'#define __ARM_ARCH 5'*) architecture=armv5te ;;
    *'#define __ARM_ARCH 6'*) architecture=arm ;;
    *) architecture=armv7 ;;
    esac
    abi=${abi}eabi
    ! defines __ARM_PCS_VFP || abi=${abi}hf
elif defines __riscv; then
    architecture=${architecture}gc
fi
if defines __APPLE__; then
    triple=$architecture-apple-darwin
elif defines __FreeBSD__; then
    triple=$architecture-unknown-freebsd
elif defines __ANDROID__; then
    triple=$architecture-linux-android
    ! defines __arm__ || triple=${triple}eabi
elif defines __linux__; then
    triple=$architecture-unknown-linux-$abi
fi
triple=${FREIA_RUST_TARGET:-$triple}

# Folders are left out, so that projects and copies of a toolchain share a library.
key=$({ printf '%s\n' "$macros" | LC_ALL=C sort; printf '%s\n' "$@" | grep -e '^-[mfW]' -e '^--*specs'; } | cksum)
folder=$cache/$triple-${key%% *}

# Each line is an object's name, its source, and further flags.
list_objects() {
    for file in "$sources"/support/freia_*.inc "$sources"/library/*.inc "$sources"/frames/freia_frames.inc; do
        name=${file##*/}
        case $name in
        export.inc) continue ;;
        freia_frames.inc | freia_opencl.inc) ! is_bare || continue ;;
        esac
        echo "${name%.inc} ${file#"$sources"/}"
    done
    tr -d '\r' <"$sources/library/exports.h" | sed -n 's,^\([A-Z]*\)(\(.*\))$,\2 library/export.inc -DIS_\1 -DNAME=\2,p'
}

compile() {
    # shellcheck disable=SC2086
    "$@" -w -std=gnu99 -g0 $code -ffunction-sections -fdata-sections $further -c -x c "$sources/$file" -o "$work/$name.o" </dev/null
}

archive() {
    target=$1
    shift
    "$("$@" -print-prog-name=ar)" rcs "$work/archive" "$work"/*.o && rm "$work"/*.o && mv -f "$work/archive" "$folder/$target"
}

build_library() {
    say "building the runtime for $triple, once"
    code='-O2 -ftree-vectorize -fPIC'
    ! is_bare || code='-O2 -ffreestanding -fbuiltin'
    jobs=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN 2>/dev/null || echo 1)
    [ "$jobs" -le 8 ] || jobs=8
    list_objects >"$work/objects"
    while [ $((jobs -= 1)) -ge 0 ]; do
        # The first job to create an object's file compiles it.
        while read -r name file further && [ ! -f "$work/failed" ]; do
            ! (set -C && : >"$work/$name.taken") 2>/dev/null || compile "$@" || : >"$work/failed"
        done <"$work/objects" &
    done
    wait
    [ ! -f "$work/failed" ] && [ "$(ls "$work" | grep -c '\.o$')" = "$(grep -c . "$work/objects")" ] && archive libfreia.a "$@"
}

build_no_png() {
    name=no_png file=frames/no_png.inc code=-fPIC further=''
    compile "$@" && archive no_png.a "$@"
}

has_rust() {
    "${CARGO:-cargo}" --version >/dev/null 2>&1 &&
        libraries=$("${RUSTC:-rustc}" --print target-libdir --target "$triple" 2>/dev/null) &&
        { [ -n "${CARGO_UNSTABLE_BUILD_STD:-}" ] || ls "$libraries"/libstd-*.rlib >/dev/null 2>&1; }
}

# Settings of the user's own build must not shape a library that all builds share, nor may folders' names show in it.
run_cargo() (
    unset MAKEFLAGS MFLAGS
    cd "$cache/rust" || exit
    separator=$(printf '\037') flags=--cfg=freia_simulators_only
    for from in "${CARGO_HOME:-${HOME:-}/.cargo}" "$("${RUSTC:-rustc}" --print sysroot)" "$PWD"; do
        flags="$flags$separator--remap-path-prefix=$from=."
    done
    CARGO_ENCODED_RUSTFLAGS=$flags "${CARGO:-cargo}" rustc "$@" --package "$package" --lib --crate-type=staticlib \
        --target "$triple" --target-dir target --release --config profile.release.opt-level=3 \
        --config profile.release.lto=true --config profile.release.debug=false \
        --config "profile.release.panic='unwind'" 2>"$work/messages"
)

# One object in which only our own names are global, so that it links beside any other Rust library. Rust's bitcode
# would fail an older `clang -flto`.
localize() {
    roots=$("$("$@" -print-prog-name=nm)" -gP "$built" | sed -n "s/^\(${prefix}[a-z0-9_]*\) T .*/-Wl,-u,\1/p")
    # shellcheck disable=SC2086
    [ -n "$roots" ] && "$@" -r -nostdlib $roots "$built" -o "$work/merged" &&
        "$("$@" -print-prog-name=objcopy)" --strip-debug -R .llvmbc -R .llvmcmd -R .group \
            --wildcard --keep-global-symbol="$prefix*" "$work/merged" "$work/$part.o"
}

build_part() {
    case $part in
    png) package=freia-png prefix=freia_png_ built=libfreia_png.a ;;
    *) package=freia prefix=freia_simulated_ built=libfreia.a ;;
    esac
    say "building the runtime's Rust part \`$part\` for $triple, once"
    [ -d "$cache/rust" ] || { cp -Rp "$sources/.." "$work/rust" && mv "$work/rust" "$cache/rust"; } || return
    # `cargo install` ignores the lock file, so without a network the versions at hand may be other than the locked ones.
    run_cargo --offline || run_cargo || { rm -f "$cache/rust/Cargo.lock" && run_cargo --offline; } ||
        { cat "$work/messages" >&2; return 1; }
    built=$cache/rust/target/$triple/release/$built
    if localize "$@" 2>/dev/null; then
        archive "$part.a" "$@"
    else
        cp "$built" "$work/archive" && mv -f "$work/archive" "$folder/$part.a"
    fi
}

# Runs a builder unless its archive is there. Other jobs wait, where there is `flock`, and else do the same work.
provide() (
    wanted=$folder/$1 builder=$2
    shift 2
    [ ! -f "$wanted" ] || exit 0
    mkdir -p "$folder" && work=$(mktemp -d "$folder/XXXXXX") && exec 9>"$cache/lock" || exit
    trap 'rm -rf "$work"' EXIT
    trap 'exit 130' HUP INT TERM
    flock 9 2>/dev/null
    # A server that a compiler's wrapper starts must not keep the lock.
    [ -f "$wanted" ] || ("$builder" "$@") >&2 9>&-
)

provide libfreia.a build_library "$@" || exit
printf '%s\n' "$folder/libfreia.a"
for part in png simulators; do
    case " $parts " in *" $part "*)
        if [ -f "$folder/$part.a" ] || { has_rust && provide "$part.a" build_part "$@"; }; then
            :
        elif [ $part = png ]; then
            say "warning: the program will not read or write PNG, which needs a working Cargo" \
                "and Rust's library for $triple (\`rustup target add $triple\`)"
            provide no_png.a build_no_png "$@" || exit
            printf '%s\n' "$folder/no_png.a"
        else
            say "error: the simulators need Cargo and Rust's library for $triple (\`rustup target add $triple\`)"
            exit 1
        fi ;;
    esac
    # A part and the library call each other.
    [ ! -f "$folder/$part.a" ] || printf '%s\n' "$folder/$part.a" "$folder/libfreia.a"
done
is_bare || printf '%s\n' -lpthread -ldl -lm
