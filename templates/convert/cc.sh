#!/bin/sh
# Written by cargo freia convert. Stands before the C compiler: `freia-support/cc gcc -c a.c`.
#
# It runs the command with the FREIA headers and library, which builds the program as written. Then
# it compiles each converted file again, with the helpers that still fit its code and these flags.
# If this file has been given CRLF line ends, the next line sets a value, and it is read again without.
carriage_return=
[ -z "$carriage_return" ] || exec sh -c "$(tr -d '\r' <"$0")" "$0" "$@" #
set -u
support=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd) || exit
build=$support/build
[ $# -gt 0 ] || { echo "usage: $0 COMPILER ARGUMENTS..." >&2; exit 2; }

# From here on, a compiler's name means the compiler and not its stand-in.
folders=$PATH: path=''
while [ -n "$folders" ]; do
    folder=${folders%%:*} folders=${folders#*:}
    case $folder in */freia-support/build/bin) ;; *) path=$path:$folder ;; esac
done
PATH=${path#:}

# Another launcher, or `cargo freia cc`, may be doing the work already.
[ -z "${__FREIA_NESTING:-}" ] || exec "$@"
export __FREIA_NESTING=1
load() { eval "$(tr -d '\r' <"$support/$1")"; }
load versions.sh

say() { printf 'freia: %s\n' "$*" >&2; }

# Puts the words of each @FILE in its place. Such a file may name others.
for _ in 1 2 3 4; do
    case " $*" in *" @"*) ;; *) break ;; esac
    line='' number=0
    for word; do
        number=$((number + 1))
        if [ "@${word#@}" = "$word" ] && [ -f "${word#@}" ]; then
            line="$line $(tr -d '\r' <"${word#@}" | xargs printf '%s\n' |
                sed -e '/^$/d' -e "s/'/'\\\\''/g" -e "s/.*/'&'/" | tr '\n' ' ')"
        else
            line="$line \"\${$number}\""
        fi
    done
    eval "set -- $line"
done

# Flags are added after the last word, so a `--` that ends them has to go.
has_ended=''
case " $* " in *" -- "*)
    for word; do
        shift
        case $has_ended,$word in
        ,--) has_ended=yes ;;
        yes,-?*) set -- "$@" "./$word" ;;
        *) set -- "$@" "$word" ;;
        esac
    done ;;
esac

# Each list holds references such as "${3}", for `eval`, so that no argument is ever split.
compiler='"$1"' machine='' search='' system='' folders='' code='' general='' sources='' goal=link output='' inputs=0
number=0 value_for='' named='' preprocesses='' arguments='' linking='' objects='' named_libraries=''
for word; do
    number=$((number + 1))
    this=" \"\${$number}\""
    kind=$value_for value_for=''
    if [ -z "$kind" ]; then
        case $word in
        -o | --output) kind=side value_for=output ;;
        -MF | -MT | -MQ | -MJ | -aux-info | -dumpbase | -dumpdir) kind=side value_for=side ;;
        -L | -T | -e | -u | -z | -Xlinker | -rpath) kind=linking value_for=linking ;;
        -L*) kind=linking ;;
        -l) kind=linking value_for=library ;;
        -l*) kind=library ;;
        -target | -arch | --sysroot | -isysroot | -B | -specs | --specs) kind=machine value_for=machine ;;
        -isystem | -idirafter | -iprefix | -iwithprefix | -iwithprefixbefore | -iwithsysroot | -imultilib)
            kind=system value_for=system ;;
        -isystem* | -idirafter* | -iprefix* | -iwith* | -nostdinc | -nostdlibinc | -nobuiltininc) kind=system ;;
        -I) kind=folder value_for=folder ;;
        -I*) kind=folder ;;
        -D | -U | -A | -include | -imacros | -iquote | -Xpreprocessor) kind=search value_for=search ;;
        -x | -Xclang | -include-pch) kind=code value_for=code ;;
        -mllvm | -Xassembler | --param) kind=general value_for=general ;;
        --output=*) kind=side output=${word#*=} ;;
        -o*) kind=side output=${word#-o} ;;
        -c) kind=side; [ $goal = other ] || goal=objects ;;
        -r | -Wl,-r) kind=side; [ $goal != link ] || goal=merge ;;
        -E | -S | -M | -MM | -fsyntax-only | -###) kind=side goal=other ;;
        -M* | -Wp,-M* | -v | -H | -P | -C | -CC | -save-temps* | -flto*) kind=side ;;
        # It would remove the definitions whose addresses a region tests.
        -fwhole-program) kind=side ;;
        -Wl,*) kind=linking ;;
        -gsplit-dwarf* | -Wa,-a* | -Wa,*,-a*) kind=code ;;
        -m* | --target=* | --sysroot=* | -B* | -specs=* | --specs=* | -isysroot* | -g* | -fsanitize* | \
            -fshort-enums | -fshort-wchar | -ffixed-* | -fcf-protection* | -fuse-ld=* | -DFREIA_RT_BARE) kind=machine ;;
        -[DUi]* | -Wp,* | --include* | --define-macro*) kind=search ;;
        -Wa,*) kind=general ;;
        # Helpers have their own dialect, arithmetic and optimisation, and no profile.
        -[OWwx]* | -std=* | --std* | -ansi | -pedantic* | -traditional* | -undef | -f*-charset=* | \
            -fpack-struct* | -f*signed-char | -f*signed-bitfields | -fno-asm | -fgnu89-inline | \
            -f*-math | -f*-math-* | -ffp-* | -fno-signed-zeros | -fno-honor-* | -fapprox-func | \
            -fdenormal-fp-math* | -fsingle-precision-constant | -ffloat-store | -ffreestanding | \
            -fno-hosted | -fno-builtin* | -fno-inline* | -fno-tree-* | -fno-*vectorize | \
            -fprofile-* | -fcs-profile-* | -fauto-profile*) kind=code ;;
        # Any other may concern all the code of a program, as hardening and reserved registers do.
        -?*) kind=general ;;
        *.c) kind=side inputs=1 preprocesses=yes sources="$sources $number" ;;
        *.so | *.so.* | *.a) kind=library ;;
        *.o) kind=side inputs=1 objects=$objects$this ;;
        *.[si] | *.lo | *.obj) kind=side inputs=1 ;;
        *.h | *.hh | *.hpp) kind=side preprocesses=yes ;;
        - | *.[SC] | *.cc | *.cpp | *.cxx) kind=side inputs=1 preprocesses=yes ;;
        *) if [ -z "$named" ]; then kind=compiler; else kind=side inputs=1 preprocesses=yes; fi ;;
        esac
    fi
    [ $kind = compiler ] || named=yes
    [ $kind = compiler ] || [ $number = 1 ] || arguments=$arguments$this
    case $kind in
    compiler) [ $number = 1 ] || compiler=$compiler$this ;;
    machine) machine=$machine$this general=$general$this code=$code$this ;;
    general) general=$general$this code=$code$this ;;
    search) search=$search$this code=$code$this ;;
    system) system=$system$this folders=$folders$this search=$search$this code=$code$this ;;
    folder) folders=$folders$this search=$search$this code=$code$this ;;
    code) code=$code$this ;;
    output) output=$word ;;
    linking) linking=$linking$this ;;
    library) linking=$linking$this inputs=1 ;;
    esac
    case $word in
    -l?*) named_libraries=$named_libraries$this ;;
    esac
done
[ $inputs = 1 ] || goal=other
# `system` finds the C library's headers. Without the default folders, any folder may be the one.
case " $* " in *" -nostdinc "* | *" -nostdlibinc "* | *" -nobuiltininc "*) system=$folders ;; esac

scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' HUP INT TERM

# Puts a file into the build folder whole, whatever other jobs are doing.
install_as() { mkdir -p "${2%/*}" && cp "$1" "$2.$$" && mv -f "$2.$$" "$2"; }

# Prints the distinct words of `source` that match $1. They are found however the file is laid out.
words_like() { LC_ALL=C grep -ao "$1" <"$source" | sort -u; }

# Sets `fresh` to the flags that switch on the regions of `source` that still fit their helpers.
find_fresh() {
    checker=$build/checker-$checker_version
    [ -x "$checker" ] || { ${CC_FOR_BUILD:-cc} -O1 -x c "$support/checker.inc" -o "$scratch/checker" &&
        install_as "$scratch/checker" "$checker"; } || return
    all=$(printf '%s\n' "$switches" | sed 's/.*/-D&=&/')
    eval "$compiler $code $headers"' $all $placeholders -w -E -dD "$source"' >"$scratch/text" || return
    "$checker" "$@" <"$scratch/text" >"$scratch/found" || return
    stale=''
    while read -r claimed actual function; do
        [ "$claimed" = "$actual" ] && continue
        stale="$stale $claimed"
        say "warning: $source: \`$function\` runs as written, because its code, something that it" \
            "uses or the flags have changed; run \`cargo freia convert\` again, with these flags"
    done <"$scratch/found"
    while read -r claimed actual function; do
        case $stale in *"$claimed"*) ;; *) fresh="$fresh -D$claimed=" ;; esac
    done <"$scratch/found"
}

# Prints the files that define the helpers in `names`. A comment may name the likeliest.
files_of_helpers() (
    likely=$(words_like 'helpers/[A-Za-z0-9_-]*\.inc') found=''
    CDPATH='' cd -- "$support" || exit
    for name in $names; do
        for file in $found $likely helpers/*.inc ''; do
            [ -n "$file" ] || exit 1
            grep -qs "$name" "$file" && break
        done
        case "$found " in *" $file "*) ;; *) found="$found $file" ;; esac
    done
    echo "$found"
)

# Compiles `source` and its helpers, and merges them as "$scratch/$number.o". The code is compiled
# under the name `object`, after which split debug files are named.
compile_with_helpers() {
    names=$(words_like 'freia_helper_[0-9a-f]\{16\}')
    files=$(files_of_helpers) || return
    # Equal names merge in a link, which helpers that are built with other flags must not.
    sum=$(eval "printf '%s\n' $compiler $general" | grep -v -e '-prefix-map=' | cksum)
    renames=$(printf '%s\n' "$names" | sed "s/..*/-D&=&_${sum%% *}/")
    eval "$compiler $code $headers"' $fresh $renames -w -c "$source" -o "$object"' &&
        mv "$object" "$scratch/part-$number-0.o" || return
    # Firmware may have no C library, and is position-independent only if its flags say so.
    part=0 own='-ffreestanding -fno-jump-tables -ffunction-sections'
    eval "$compiler $machine -w -dM -E -x c /dev/null" | grep -q -e __unix__ -e __APPLE__ && own=-fPIC
    for file in $files; do
        part=$((part + 1))
        eval "$compiler $general $search $headers"' $renames -w -O2 -std=gnu99 $own -c -x c \
            "$support/$file" -o "$scratch/part-$number-$part.o"' || return
    done
    eval "$compiler $machine"' -w -r -nostdlib "$scratch/part-$number"-*.o -o "$scratch/merged.o"' &&
        mv -f "$scratch/merged.o" "$scratch/$number.o"
}

# A profile is that of the code with its helpers, and so does not fit the file as written.
case " $*" in *" -fprofile-use"*) set -- "$@" -Wno-unknown-warning-option -Wno-coverage-mismatch ;; esac

# A board has its own headers and library, and helpers then need the build's flags to find them.
headers='' hidden='' parts='' needs_runtime=''
if [ "$runtime" != external ]; then
    search='-isystem "$support/rust/runtime/include"'$system
    [ -z "$preprocesses" ] || headers='-isystem "$support/rust/runtime/include"'
    if [ $goal = link ]; then
        load runtime.sh
        find_hidden_libraries "$@" || exit
        needs_runtime=yes
    fi
fi

# Runs the command in its first argument, whose words refer to the other arguments.
run() {
    [ -z "$needs_runtime" ] || { link_with_runtime "$@"; return; }
    command=$1
    shift
    eval "$command $headers"
}
run "$compiler $hidden $arguments" "$@" || exit
[ $goal != other ] || exit 0

replaced=''
for number in $sources; do
    eval "source=\${$number}"
    switches=$(words_like 'FREIA_FRESH_1_[0-9a-f]\{16\}')
    [ -n "$switches" ] || continue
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
line="$compiler $hidden" number=0 skipped=0
for word; do
    number=$((number + 1))
    case $arguments in *"{$number}"*) ;; *) continue ;; esac
    case $word in
    -MF | -MT | -MQ) skipped=$((number + 1)); continue ;;
    -M* | -Wp,-M*) continue ;;
    esac
    case $replaced in
    *" $number "*) line="$line -x none \"\$scratch/$number.o\"" ;;
    *) [ $number = $skipped ] || line="$line \"\${$number}\"" ;;
    esac
done
run "$line -w" "$@"
