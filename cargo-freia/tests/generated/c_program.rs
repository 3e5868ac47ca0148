//! Whole C programs: generated functions, and a driver that calls each on many arguments.

use std::fs;
use std::ops::Range;
use std::path::Path;

use crate::grammar::Grammar;

const GRAMMAR: [&str; 5] = [
    include_str!("c/functions.grammar"),
    include_str!("c/statements.grammar"),
    include_str!("c/calls.grammar"),
    include_str!("c/scalars.grammar"),
    include_str!("c/surroundings.grammar"),
];

const REPLACED: &str = "int32_t replaced(int32_t a, int32_t b) { return a & b; }\n";

/// The commands that build a program, with `flags` in place of the seed's own if there are any.
pub fn commands(seed: u64, flags: Option<&str>) -> Vec<String> {
    let text = Grammar::parse(include_str!("c/builds.grammar")).generate("build", seed, 0);
    // There is no gold for RISC-V.
    let text = match flags.is_some_and(|it| it.contains("riscv")) {
        true => text.replace("=gold", "=bfd"),
        false => text,
    };
    let (own_flags, commands) = text.split_once('\n').unwrap();
    let with_flags = |command: &str| match command.strip_prefix("cc ") {
        Some(rest) => format!("cc {} -w {rest}", flags.unwrap_or(own_flags)),
        None => command.to_owned(),
    };
    commands.lines().map(with_flags).collect()
}

/// Writes a program with one function for each seed. A function depends on its seed alone.
pub fn write(folder: &Path, seeds: Range<u64>) {
    let grammar = Grammar::parse(&GRAMMAR.concat());
    let (mut functions, mut table) = (String::new(), String::new());
    for seed in seeds {
        let text = grammar.generate("case", seed, 2 + seed as usize % 8);
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        functions += &format!("\n#undef CASE\n#define CASE case_{seed}\n");
        functions.extend(lines.flat_map(|line| [line, "\n"]));
        table += &format!("CASE({seed})\n");
    }
    let [first, second] =
        [1, 0].map(|first| format!("#define FIRST_FILE {first}\n#include \"functions.h\"\n"));
    let files = [
        ("functions.h", format!("#include \"driver.h\"\n{functions}")),
        ("cases.h", table),
        ("first.c", first),
        ("second.c", second + REPLACED),
        ("driver.c", include_str!("c/driver.c").to_owned()),
        ("driver.h", include_str!("c/driver.h").to_owned()),
    ];
    fs::create_dir_all(folder).unwrap();
    for (name, text) in files {
        fs::write(folder.join(name), text).unwrap();
    }
}
