# Written by cargo freia convert. `sh stand-ins.sh PATH NAME...` prints a folder that has a stand-in
# for each compiler on PATH, and for each NAME such as freia@opt@bin@gcc. They call the launcher.
# If this file has been given CRLF line ends, the next line sets a value, and it is read again without.
carriage_return=
[ -z "$carriage_return" ] || exec sh -c "$(tr -d '\r' <"$0")" "$0" "$@" #
bin=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)/build/bin || exit
case $bin in *:*) echo "freia: $bin cannot go on PATH, because of the colon" >&2; exit 1 ;; esac
[ -d "$bin" ] || mkdir -p "$bin" || exit

# Puts the stand-in $1 for the program $2 in place whole, whatever other jobs are doing.
stand_in() {
    [ -x "$bin/$1" ] && return
    quoted=$(printf '%s\n' "$2" | sed "s/'/'\\\\''/g")
    printf '#!/bin/sh\nexec sh "${0%%/*}/../../cc" '\''%s'\'' "$@"\n' "$quoted" >"$bin/.$$" &&
        chmod +x "$bin/.$$" && mv -f "$bin/.$$" "$bin/$1" || exit
}

folders=$1:
shift
for name; do
    stand_in "$name" "$(printf '%s\n' "${name#freia}" | tr @ /)"
done
while [ -n "$folders" ]; do
    folder=${folders%%:*} folders=${folders#*:}
    case $folder in '' | */freia-support/build/bin) continue ;; esac
    for program in "$folder"/*cc* "$folder"/*++* "$folder"/*clang*; do
        name=${program##*/}
        unversioned=${name%-[0-9]*}
        case ${unversioned##*-} in
        # A cache has to come after the launcher, or it would keep the helpers of an old conversion.
        cc | gcc | clang | c++ | g++ | clang++ | ccache | sccache | distcc | icecc)
            [ ! -x "$program" ] || stand_in "$name" "$name" ;;
        esac
    done
done
printf '%s\n' "$bin"
