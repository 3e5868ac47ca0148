//! What users do to a converted tree is kept, and does not break it.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use super::small_tree;
use crate::support::{Folder, Run};

impl Folder {
    fn append(&self, name: &str, text: &str) {
        self.write(name, [&self.bytes_of(name), text.as_bytes()].concat());
    }

    fn has(&self, name: &str, text: &str) -> bool {
        String::from_utf8_lossy(&self.bytes_of(name)).contains(text)
    }

    fn mode_of(&self, name: &str) -> u32 {
        self.path(name).metadata().unwrap().permissions().mode() & 0o7777
    }

    fn set_mode(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), Permissions::from_mode(mode)).unwrap();
    }
}

const MINE: &str = "# mine\n";

#[test]
fn an_edit_to_a_generated_file_is_never_lost() {
    let folder = small_tree();
    let convert = |more: &str| folder.convert(&format!("tree --out-dir out --target aipo{more}"));
    symlink("main.c", folder.path("tree/link")).unwrap();
    convert("").succeeded();
    let helpers = folder.snapshot("out/freia-support/helpers").into_keys();
    let helpers = format!("helpers/{}", helpers.last().unwrap().display());
    let edited = ["../GNUmakefile", "cc", &helpers].map(|it| format!("out/freia-support/{it}"));
    edited.iter().for_each(|name| folder.append(name, MINE));
    fs::remove_file(folder.path("out/link")).unwrap();
    symlink("fused.c", folder.path("out/link")).unwrap();
    convert("").succeeded().printed_line("nothing to change");

    folder.write("tree/more.c", "int more;\n");
    folder.replace_in("tree/fused.c", "out, STEP", "out, STEP * 2");
    convert("")
        .exited_with(101)
        .said("GNUmakefile: it may have been edited")
        .said(".inc has been edited");
    let run = folder.convert("out --in-place --allow-no-vcs").succeeded();
    run.said("more.c: GNUmakefile has been edited");
    assert!(edited.iter().all(|name| folder.has(name, MINE)));
    folder.convert("out --out-dir again").succeeded();
    assert!(folder.has("again/GNUmakefile", MINE));

    convert(" --allow-dirty").succeeded().said("3 files");
    assert!(!edited.iter().any(|name| folder.has(name, MINE)));
    for name in ["GNUmakefile", "cc", &helpers] {
        assert!(folder.has(&format!("out/freia-support/replaced/{name}.1.old"), MINE));
    }

    folder.replace_in(
        "out/fused.c",
        "#endif /* FREIA",
        "#define mine\n#endif /* FREIA",
    );
    let run = folder.convert("out --in-place --allow-no-vcs");
    run.exited_with(101).said("block has been edited");
    assert!(folder.has("out/fused.c", "mine"));
}

/// Trees of the first release have no record of what was generated.
#[test]
fn a_tree_in_the_first_format_is_converted_again_with_its_edits() {
    let folder = Folder::new();
    folder.copy_in("cargo-freia/tests/c/convert/format1", "tree");
    folder.append("tree/GNUmakefile", "\nLDLIBS += -lm\n");
    let older = [
        "cc",
        "rust/runtime/src/gone.rs",
        "helpers/converted-5b2988c782.inc",
    ];
    for name in older {
        folder.write(&format!("tree/freia-support/{name}"), MINE);
    }
    let run = folder.convert("tree --in-place --allow-no-vcs").succeeded();
    run.said("replaced: it holds 3 files");
    for name in older {
        assert!(folder.has(&format!("tree/freia-support/replaced/{name}.1.old"), MINE));
    }
    folder.make_converted("tree").printed_line("-lm");
    let run = folder
        .start("tree/converted")
        .printed_line("765 at line 12");
    assert_eq!(run.stat("helper_runs"), 1);
}

#[test]
fn folders_keep_their_modes() {
    let folder = small_tree();
    let modes = [
        ("", 0o750),
        ("private", 0o700),
        ("fixed", 0o555),
        ("shared", 0o2775),
    ];
    for (name, mode) in modes {
        folder.write(&format!("tree/{name}/data"), "first");
        folder.set_mode(&format!("tree/{name}"), mode);
    }
    folder
        .convert("tree --out-dir out --target none")
        .succeeded();
    for (name, mode) in modes {
        assert_eq!(folder.mode_of(&format!("out/{name}")), mode, "{name}");
    }
    folder.write("tree/fixed/data", "second");
    folder.set_mode("out/private", 0o710);
    folder.set_mode("tree/shared", 0o700);
    folder.set_mode("tree/data", 0o700);
    folder.convert("tree --out-dir out").succeeded();
    let now = ["out/private", "out/fixed", "out/shared"].map(|name| folder.mode_of(name));
    assert_eq!(now, [0o710, 0o555, 0o700]);
    assert_eq!(folder.mode_of("out/data"), 0o700);
    assert!(folder.has("out/fixed/data", "second"));
    // So that an ordinary user can remove them.
    for name in ["tree/fixed", "out/fixed"] {
        folder.set_mode(name, 0o700);
    }
}

#[test]
fn a_tree_that_is_reformatted_stays_accelerated_and_up_to_date() {
    let folder = small_tree();
    // The second region starts and ends within a line.
    let tight = "int tight(freia_data2d *a) { return freia_cipo_dilate(a, a, 8, 2); }\n";
    let wordy = "int wordy(freia_data2d *a) { puts(\"This is so long that every style has to split it \
                 in two or more parts,\\n\\1\" \"2\"); return freia_cipo_erode(a, a, 8, 2); }\n";
    folder.append("tree/fused.c", &[tight, wordy].concat());
    let run = folder.convert("tree --out-dir out");
    run.succeeded().printed_line("3 regions");
    let converted = folder.bytes_of("out/fused.c");
    let reformat = |style: &str| {
        let mut format = folder.command("clang-format");
        Run::of(format.args(["-i", &format!("-style={style}"), "out/fused.c"])).succeeded();
    };
    for style in [
        "LLVM",
        "{BasedOnStyle: GNU, ColumnLimit: 30}",
        "{BasedOnStyle: Google, ColumnLimit: 50, IndentPPDirectives: AfterHash}",
    ] {
        folder.write("out/fused.c", &converted);
        reformat(style);
        folder.make_converted("out -B").never_said("warning");
        folder.start("out/main").measured(2, true);
        folder.convert("out --check").succeeded();
    }

    for (path, (text, _)) in folder.snapshot("out") {
        if let (Ok(text), false) = (
            String::from_utf8(text),
            path.starts_with("freia-support/build"),
        ) {
            folder.write(
                &format!("out/{}", path.display()),
                text.replace('\n', "\r\n"),
            );
        }
    }
    folder.make_converted("out -B").never_said("warning");
    folder.start("out/main").measured(2, true);
    folder.convert("out --check").succeeded();

    fs::remove_dir_all(folder.path("out/freia-support/helpers")).unwrap();
    folder.make_converted("out -B").said("runs as written");
    folder.start("out/main").measured(2, false);
    let run = folder.convert("out --in-place --allow-no-vcs --target none");
    run.succeeded();
    assert!(!folder.has("out/fused.c", "FREIA_FRESH") && !folder.has("out/fused.c", "checksum"));
    folder.make_converted("out");
    folder.start("out/main").measured(2, false);
}
