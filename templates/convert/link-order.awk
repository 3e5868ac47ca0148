# Written by cargo freia convert. Prints a response file that links your own FREIA libraries ahead of
# the copies of the runtime. `find_hidden_libraries` in runtime.sh makes the input.

function base(path) { sub(/.*\//, "", path); return path }

$1 ~ /^(word|shared|object|library)$/ {
    kind = $1
    file = substr($0, length(kind) + 2)
    if (kind == "word" && file !~ /^-/) as_named[base(file)] = file
    if (kind == "object" || kind == "library") { files[++count] = file; kinds[count] = kind }
    next
}

{ sub(/@.*/, "", $1) }

sub(/^__freia_own_/, "", $1) {
    is_ours[file, $1] = 1
    if (kind == "shared") carriers[file] = 1
    next
}

$2 ~ /^[TWi]$/ {
    is_exported[file, $1] = 1
    if (kind != "shared") functions[count] = functions[count] " " $1
}

END {
    for (number = 1; number <= count; number++) {
        file = files[number]
        flags = ""
        for (left = split(functions[number], names); left > 0; left--) {
            name = names[left]
            if ((file, name) in is_ours || found[name]++) continue
            for (carrier in carriers) {
                if (!((carrier, name) in is_ours)) continue
                if (!((carrier, name) in is_exported)) {
                    printf "freia: error: %s has a private copy of our `%s`, and would not call the one in %s: %s\n",
                        carrier, name, file, "name your FREIA library when you link it too" | "cat >&2"
                    exit 1
                }
                flags = flags " -Wl,-u," name
            }
        }
        # An object's definition wins wherever it stands.
        if (flags == "" || kinds[number] == "object") continue
        word = base(file) in as_named ? as_named[base(file)] : "-l:" base(file)
        gsub(/[\\"]/, "\\\\&", word)
        printf "%s -Wl,--push-state,--no-as-needed \"%s\" -Wl,--pop-state\n", flags, word
    }
}
