#!/bin/sh
# Written by cargo freia convert. Stands before the C compiler: `freia-support/cc gcc -c a.c`.
#
# It runs the command with the FREIA headers and library, which builds the program as written. Then
# it compiles each converted file again, with the helpers that still fit its code and these flags.
set -u
support=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd) || exit
build=$support/build
[ $# -gt 0 ] || { echo "usage: $0 COMPILER ARGUMENTS..." >&2; exit 2; }
[ -z "${FREIA_LAUNCHED:-}" ] || exec "$@"
export FREIA_LAUNCHED=1
. "$support/versions.sh"

say() { printf 'freia: %s\n' "$*" >&2; }

# Each list holds references such as "${3}", for `eval`, so that no argument is ever split.
compiler='"$1"' machine='' search='' code='' sources='' goal=link output='' inputs=0
number=0 value_for='' named='' preprocesses=''
for word; do
    number=$((number + 1))
    this=" \"\${$number}\""
    kind=$value_for value_for=''
    if [ -z "$kind" ]; then
        case $word in
        -o | --output) kind=side value_for=output ;;
        -MF | -MT | -MQ | -MJ | -L | -l | -T | -e | -u | -z | -Xlinker | -rpath | -aux-info | -dumpbase | -dumpdir)
            kind=side value_for=side ;;
        -target | -arch | --sysroot | -isysroot | -B | -specs) kind=machine value_for=machine ;;
        -I | -D | -U | -isystem | -idirafter | -include | -imacros | -iquote | -iprefix | -iwithprefix)
            kind=search value_for=search ;;
        -x | -mllvm | -Xclang | -Xpreprocessor | -Xassembler | --param) kind=code value_for=code ;;
        --output=*) kind=side output=${word#*=} ;;
        -o*) kind=side output=${word#-o} ;;
        -c) kind=side; [ $goal = other ] || goal=objects ;;
        -r) kind=side; [ $goal != link ] || goal=merge ;;
        -E | -S | -M | -MM | -fsyntax-only | -###) kind=side goal=other ;;
        -M* | -Wp,-M* | -l* | -L* | -Wl,* | -v | -H | -P | -C | -CC | -save-temps* | -flto*) kind=side ;;
        -m* | --target=* | --sysroot=* | -B* | -specs=* | --specs=* | -g* | -fsanitize* | \
            -fshort-enums | -fshort-wchar | -fuse-ld=*) kind=machine ;;
        -[IDU]* | -isystem* | -idirafter*) kind=search ;;
        -?*) kind=code ;;
        @*) kind=code inputs=1 preprocesses=yes ;;
        *.c) kind=side inputs=1 preprocesses=yes sources="$sources $number" ;;
        *.[oasi] | *.so) kind=side inputs=1 ;;
        - | *.[SCh] | *.cc | *.cpp | *.cxx) kind=side inputs=1 preprocesses=yes ;;
        *) if [ -z "$named" ]; then kind=compiler; else kind=side inputs=1 preprocesses=yes; fi ;;
        esac
    fi
    [ $kind = compiler ] || named=yes
    case $kind in
    compiler) [ $number = 1 ] || compiler=$compiler$this ;;
    machine) machine=$machine$this code=$code$this ;;
    search) search=$search$this code=$code$this ;;
    code) code=$code$this ;;
    output) output=$word ;;
    esac
done
[ $inputs = 1 ] || goal=other

scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' HUP INT TERM

# Puts a file into the build folder whole, whatever other jobs are doing.
install_as() { mkdir -p "${2%/*}" && cp "$1" "$2.$$" && mv -f "$2.$$" "$2"; }

cargo_builds() (
    unset CC CFLAGS MAKEFLAGS MFLAGS
    cd "$scratch/rust" && CARGO_ENCODED_RUSTFLAGS='' "${CARGO:-cargo}" rustc "$@" --package freia \
        --release --lib --crate-type=staticlib --config profile.release.lto=true \
        --target "$triple" --target-dir "$build/cargo" 2>"$scratch/messages"
)

# Sets `library` to the runtime, which is built unless cargo-freia has left this very one in its cache.
find_runtime() {
    triple=$(eval "$compiler $machine -dumpmachine") || return
    case $triple in
    arm*-linux-gnueabihf) triple=armv7-unknown-linux-gnueabihf ;;
    *-linux-*) triple=${triple%%-*}-unknown-linux-${triple##*-} ;;
    *-linux) triple=${triple%%-*}-unknown-linux-gnu ;;
    esac
    case " $* " in *" -m32 "*) triple=i686-${triple#*-} ;; esac
    triple=${FREIA_RUST_TARGET:-$triple}
    library=${FREIA_CACHE_DIR:-${XDG_CACHE_HOME:-${HOME:-}/.cache}/cargo-freia}/$runtime/$triple/libfreia.a
    [ -f "$library" ] || library=$build/$runtime/$triple/libfreia.a
    [ -f "$library" ] && return
    say "building the runtime for $triple, once"
    cp -Rp "$support/rust" "$scratch/rust" || return
    cargo_builds --offline || cargo_builds || { rm -f "$scratch/rust/Cargo.lock"; cargo_builds --offline; } ||
        { cat "$scratch/messages" >&2; return 1; }
    install_as "$build/cargo/$triple/release/libfreia.a" "$library"
}

# Sets `fresh` to the flags that switch on the regions of `source` that still fit their helpers.
find_fresh() {
    checker=$build/fresh-$checker_version
    [ -x "$checker" ] || { ${CC_FOR_BUILD:-cc} -O1 -x c "$support/fresh.inc" -o "$scratch/fresh" &&
        install_as "$scratch/fresh" "$checker"; } || return
    all=$(printf '%s\n' "$blocks" | sed 's/\([^ ]*\) .*/-D\1=\1/')
    eval "$compiler $code $headers"' $all $placeholders -w -E -dD "$source"' >"$scratch/text" || return
    "$checker" "$@" <"$scratch/text" >"$scratch/found" || return
    stale=''
    while read -r claimed actual function; do
        [ "$claimed" = "$actual" ] && continue
        stale="$stale $claimed"
        say "warning: $source: \`$function\` runs as written, because its code, something that it" \
            "uses or the flags have changed; run \`cargo freia convert\` again"
    done <"$scratch/found"
    while read -r claimed actual function; do
        case $stale in *"$claimed"*) ;; *) fresh="$fresh -D$claimed=" ;; esac
    done <"$scratch/found"
}

# Compiles `source` and its helpers, and merges them as "$scratch/$number.o". The code is compiled
# under the name `object`, after which coverage notes and split debug files are named.
compile_with_helpers() {
    eval "$compiler $code $headers"' $fresh -w -c "$source" -o "$object"' &&
        mv "$object" "$scratch/code.o" || return
    parts=0
    for name in $(printf '%s\n' "$blocks" | sed -n 's/.* \(helpers\/[A-Za-z0-9_-]*\.inc\).*/\1/p' | sort -u); do
        parts=$((parts + 1))
        eval "$compiler $machine $search $headers"' -w -O2 -std=gnu99 -fPIC -c -x c "$support/$name" \
            -o "$scratch/$number-$parts.o"' || return
    done
    eval "$compiler $machine"' -w -r -nostdlib "$scratch/code.o" "$scratch/$number"-*.o -o "$scratch/$number.o"'
}

# A board has its own headers and library, and helpers then need the build's flags to find them.
headers='' libraries=''
if [ "$runtime" != external ]; then
    search=''
    [ -z "$preprocesses" ] || headers='-isystem "$support/rust/runtime/include"'
    if [ $goal = link ]; then
        find_runtime "$@" || exit
        libraries='-L"${library%/*}" -lfreia -lpthread -ldl -lm'
    fi
fi
eval '"$@"' "$headers $libraries" || exit
[ $goal != other ] || exit 0

replaced=''
for number in $sources; do
    eval "source=\${$number}"
    blocks=$(LC_ALL=C sed -n 's/^[[:space:]]*#[[:space:]]*ifdef[[:space:]]*\(FREIA_FRESH_1_[0-9a-f]*\)/\1 /p' <"$source")
    [ -n "$blocks" ] || continue
    object=$scratch/unit.o fresh=''
    if [ $goal = objects ]; then
        object=${output:-$(basename -- "$source" .c).o}
        [ -f "$object" ] || continue
        cp "$object" "$scratch/$number.o" || exit
    fi
    if find_fresh "$@" && { [ -z "$fresh" ] || compile_with_helpers "$@"; }; then
        [ -z "$fresh" ] || replaced="$replaced $number "
    else
        say "warning: $source runs as written, because its helpers did not build"
    fi
    [ $goal != objects ] || cp "$scratch/$number.o" "$object" || { rm -f "$object"; exit 1; }
done
[ $goal != objects ] && [ -n "$replaced" ] || exit 0

# Links again, with the new objects in the places of their sources. Dependency files stay as they are.
line='' number=0 skipped=0
for word; do
    number=$((number + 1))
    case $word in
    -MF | -MT | -MQ) skipped=$((number + 1)); continue ;;
    -M* | -Wp,-M*) continue ;;
    esac
    case $replaced in
    *" $number "*) line="$line -x none \"\$scratch/$number.o\"" ;;
    *) [ $number = $skipped ] || line="$line \"\${$number}\"" ;;
    esac
done
eval "$line -w $headers $libraries"
