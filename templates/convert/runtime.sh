# Written by cargo freia convert. The part of the launcher that finds the runtime for a link.

# Sets `libraries` to the words that link the runtime, with the Rust parts in `parts`. What is missing is built.
find_runtime() {
    script=$support/rust/runtime/build.sh
    # cargo-freia may have built this very one in its cache.
    cache=${FREIA_CACHE_DIR:-${XDG_CACHE_HOME:-${HOME:-}/.cache}/cargo-freia}/$runtime
    [ -w "$cache" ] || cache=$build/$runtime
    eval 'sh -c "$(tr -d "\r" <"$script")" "$script" "$cache" "$parts"' "$compiler $machine $system" >"$scratch/runtime" || return
    IFS= read -r library <"$scratch/runtime"
    libraries=$(sed -e "s/'/'\\\\''/g" -e "s/.*/-Xlinker '&'/" "$scratch/runtime" | tr '\n' ' ')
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

# Runs a link, which is its first argument, with the runtime. That comes last, so the linker takes from it only what
# your own libraries lack. It runs again for each thing that the linker misses: a part that is in Rust, or `-lfreia`.
link_with_runtime() {
    link=$1 added='' exports='' input=/dev/null
    shift
    case " $* " in *" -shared "* | *" -rdynamic "* | *export-dynamic*) exports=-Wl,-u,__freia_exports ;; esac
    case " $* " in *" - "*) input=$scratch/input && { [ -f "$input" ] || cat >"$input"; } ;; esac
    # The compiler then adds no library after ours, which needs some of those that you name.
    case " $* " in *" -nostdlib "* | *" -nodefaultlibs "* | *" -nolibc "*) again=$named_libraries ;; *) again='' ;; esac
    while find_runtime "$@"; do
        eval "$link $headers $added $libraries $again" <"$input" 2>"$scratch/messages" && {
            # What offers some of the runtime to other files has to offer all of it.
            [ -n "$exports" ] && nm -D --defined-only "${output:-a.out}" 2>/dev/null | grep -q __freia_own_ &&
                added="$added $exports" exports='' && continue
            cat "$scratch/messages" >&2
            return 0
        }
        status=$? before=$parts$added
        case $parts in *png*) ;; *) ! grep -q freia_png_ "$scratch/messages" || parts="$parts png" ;; esac
        case $parts in *simulators*) ;; *) ! grep -q freia_simulated_ "$scratch/messages" || parts="$parts simulators" ;; esac
        case $added in *-L*) ;; *)
            ! grep -q -e -lfreia -e -l:libfreia.a "$scratch/messages" || added=$added' -L"${library%/*}"' ;;
        esac
        [ "$before" != "$parts$added" ] || { cat "$scratch/messages" >&2; return $status; }
    done
    return 1
}
