//! Programs with little memory or with deadlines: firmware on an emulated Cortex-M, supplied scratch,
//! and the warm-up.

mod support;

use std::fs;
use std::process::Command;

use support::package::{Package, target_folder};
use support::{Folder, Run, repository};

const FIRMWARE_FLAGS: &str =
    "--cc arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb -Os -ffreestanding -ffunction-sections";
const FIRMWARE_LINK: &str = "board.o -nostdlib -T board.ld -Wl,--gc-sections -lgcc";
/// With `-icount`, interrupts come at the same instructions in every run.
const EMULATOR: &str = "60 qemu-system-arm -M mps2-an385 -display none -icount shift=0 \
    -chardev stdio,id=out -semihosting-config enable=on,chardev=out -kernel";
/// The functions of `pipelines.c`.
const PIPELINES: u64 = 4;

/// The sources of the example in C, and those of these tests.
fn sources() -> Folder {
    let folder = Folder::new();
    for from in ["examples/cortex-m", "cargo-freia/tests/c/boards"] {
        for file in fs::read_dir(repository(from)).unwrap().map(Result::unwrap) {
            let name = file.file_name().into_string().unwrap();
            if !name.ends_with(".o") && !name.ends_with(".elf") {
                folder.write(&name, fs::read(file.path()).unwrap());
            }
        }
    }
    folder
}

fn freia(folder: &Folder, line: &str) -> Command {
    folder.freia(&Vec::from_iter(line.split_whitespace()))
}

#[track_caller]
fn succeed(command: &mut Command) -> Run {
    Run::of(command).succeeded().never_said("warning")
}

#[track_caller]
fn emulate(folder: &Folder, firmware: &str) -> Run {
    let mut command = folder.command("timeout");
    succeed(command.args(EMULATOR.split_whitespace()).arg(firmware))
}

/// The number on each line that starts with `label`.
#[track_caller]
fn printed(run: &Run, label: &str) -> Vec<u64> {
    let lines = run.stdout.lines().filter_map(|it| it.split_once(' '));
    let numbers = lines.filter(|it| it.0 == label).map(|it| it.1.parse());
    let numbers = Vec::from_iter(numbers.map(Result::unwrap));
    assert!(!numbers.is_empty(), "no `{label}` in {run:?}");
    numbers
}

/// The bytes of scratch that `explain` gives for each region, and last for the program.
#[track_caller]
fn explained(command: &mut Command) -> Vec<Option<u64>> {
    let run = Run::of(command.args(["--message-format", "json"])).succeeded();
    let objects = run.stdout.lines().map(serde_json::from_str);
    let objects = objects.map(Result::<serde_json::Value, _>::unwrap);
    let with_scratch = objects.filter(|it| it["scratch"].is_object());
    Vec::from_iter(with_scratch.map(|it| it["scratch"]["bytes_at_8_bits"].as_u64()))
}

/// Checks an example against itself as written, and against what `explain` says.
#[track_caller]
fn assert_exact_and_small(fused: &Run, written: &Run, scratch: Option<u64>) {
    for label in ["moved", "checksum"] {
        assert_eq!(printed(fused, label), printed(written, label));
    }
    assert!(printed(fused, "moved").iter().all(|&count| count > 100));
    assert_eq!(printed(written, "helper_runs"), [0]);
    let counts = ["helper_runs", "library_ops", "heap"].map(|it| printed(fused, it)[0]);
    assert_eq!(counts, [3, 0, 0]);
    assert_eq!(Some(printed(fused, "scratch")[0]), scratch);
    let memory = |run| ["heap", "scratch", "stack"].map(|it| printed(run, it)[0]);
    let [fused, written] = [fused, written].map(memory);
    let total = |bytes: [u64; 3]| bytes.iter().sum::<u64>();
    assert!(2 * total(fused) < total(written), "{fused:?} {written:?}");
}

#[test]
fn the_example_in_c_runs_on_a_cortex_m() {
    let folder = sources();
    let run = |target: &str, flags: &str| {
        let mut make = folder.command("make");
        make.args(["-s", "-B", "run", flags]);
        succeed(make.env("FREIA_TARGET", target))
    };
    let written = run("none", "CPPFLAGS=-DSCRATCH_BYTES=0");
    let line = format!("explain --frame 160x120 {FIRMWARE_FLAGS} motion.c");
    let scratch = explained(&mut freia(&folder, &line))[1];
    assert_exact_and_small(&run("cpu", "CPPFLAGS="), &written, scratch);
}

#[test]
fn the_example_in_rust_runs_on_a_cortex_m() {
    let folder = Folder::new();
    let cargo = |arguments: &[&str], target: &str| {
        let mut command = folder.freia(arguments);
        command.current_dir(repository("examples/cortex-m-rust"));
        // The example has a lock file of its own, and so has Rust's library.
        command.env_remove("CARGO_NET_OFFLINE");
        // With these two, the compiler is built once for this test and those of packages.
        command.env("CARGO_TARGET_DIR", target_folder());
        command.env("CARGO_PROFILE_DEV_DEBUG", "false");
        command.env("FREIA_TARGET", target);
        command
    };
    let [written, fused] = ["none", "cpu"].map(|it| Run::of(&mut cargo(&["run"], it)).succeeded());
    let scratch = explained(&mut cargo(&["explain", "--frame", "160x120"], "cpu"))[1];
    assert_exact_and_small(&fused, &written, scratch);
}

/// One test, since building the pipelines is most of its time.
#[test]
fn firmware_needs_the_scratch_that_explain_says_and_shares_it_with_interrupts() {
    let folder = sources();
    let cc = |rest: &str| succeed(&mut freia(&folder, &format!("cc {FIRMWARE_FLAGS} {rest}")));
    cc("-c pipelines.c board.c");
    let line = format!("explain --frame 75x41 {FIRMWARE_FLAGS} pipelines.c");
    let mut needed = Vec::from_iter(explained(&mut freia(&folder, &line)).into_iter().flatten());
    assert_eq!(needed.pop(), needed.iter().max().copied());
    let list = Vec::from_iter(needed.iter().map(u64::to_string)).join(",");
    cc(&format!(
        "-DWIDTH=75 -DHEIGHT=41 -DNEEDED={list} scratch.c pipelines.o {FIRMWARE_LINK} -o scratch"
    ));
    let run = emulate(&folder, "scratch");
    let sums = printed(&run, "checksum");
    assert_eq!(sums, sums[..PIPELINES as usize].repeat(3));
    assert_eq!(printed(&run, "scratch")[..PIPELINES as usize], needed);
    // A reconstruction that has no room for its queue sweeps the whole image instead.
    let runs = [[1, 1, 1, 1], [0, 0, 0, 1], [0, 0, 0, 0]].concat();
    assert_eq!(printed(&run, "helper_runs"), runs);
    assert_eq!(printed(&run, "heap")[0], 0);

    cc(&format!(
        "-DWIDTH=24 -DHEIGHT=9 interrupts.c pipelines.o {FIRMWARE_LINK} -o interrupts"
    ));
    let run = emulate(&folder, "interrupts");
    let [ticks, turned_away] = ["ticks", "turned_away"].map(|it| printed(&run, it));
    assert!((1..ticks[0]).contains(&turned_away[0]), "{run:?}");
    // Without scratch, an interrupt may not use the heap.
    assert_eq!(turned_away[1], ticks[1]);
}

#[test]
fn after_a_warm_up_no_frame_in_c_allocates_or_starts_a_thread() {
    let folder = sources();
    succeed(folder.command("cc").args(["-c", "counted.c"]));
    for target in ["none", "cpu"] {
        let files = "-DWIDTH=640 -DHEIGHT=480 real_time.c pipelines.c counted.o";
        let mut cc = freia(
            &folder,
            &format!("cc -O1 --target {target} {files} -o {target}"),
        );
        succeed(cc.env("FREIA_SETTINGS", "threads=5"));
    }
    let run = |program: &str, variable: &str, arguments: &[&str]| {
        let mut command = folder.command(folder.path(program));
        let run = succeed(command.args(arguments).env("FREIA_THREADS", variable));
        assert_eq!(printed(&run, "taken"), [0], "{program} {arguments:?}");
        ["checksum", "workers", "helper_runs"].map(|it| printed(&run, it)[0])
    };
    let [sum, ..] = run("none", "", &["1"]);
    assert_eq!(run("none", "", &["1", "400000"]), [sum, 0, 0]);
    // The call wins over the variable, and that over the setting.
    assert_eq!(run("cpu", "", &["0"]), [sum, 4, 3 * PIPELINES]);
    assert_eq!(run("cpu", "3", &["0"]), [sum, 2, 3 * PIPELINES]);
    assert_eq!(run("cpu", "3", &["1"]), [sum, 0, 3 * PIPELINES]);

    // What is enough for one thread is enough for any number.
    let needed = explained(&mut freia(&folder, "explain --frame 640x480 pipelines.c"));
    let needed = needed.last().unwrap().unwrap().to_string();
    assert_eq!(run("cpu", "", &["8", &needed]), [sum, 7, 3 * PIPELINES]);
}

#[test]
fn after_a_warm_up_no_frame_in_rust_allocates_or_starts_a_thread() {
    let package = Package::without_c("real-time");
    let source = include_str!("rust/real_time.rs");
    package.folder.write("src/main.rs", source);
    let source = include_str!("c/boards/counted.c");
    package.folder.write("counted.c", source);
    package.manifest("[package.metadata.freia]\nthreads = 3");
    let mut run = package.cargo(&["run"]);
    let run = Run::of(run.env_remove("FREIA_THREADS")).succeeded();
    assert_eq!(printed(&run, "workers"), [2, 3]);
    assert!(printed(&run, "helper_runs").iter().all(|&runs| runs >= 5));
    assert_eq!(printed(&run, "taken"), [0, 0]);
}

#[test]
fn explain_gives_no_figure_that_a_value_at_run_time_could_exceed() {
    let folder = Folder::new();
    let function = |name: &str, size: &str| {
        format!(
            "void {name}(freia_data2d *out, freia_data2d *in, int size) {{ \
             freia_cipo_open(out, in, 8, {size}); freia_aipo_add_const(out, out, size); }}\n"
        )
    };
    let functions = function("fixed", "2") + &function("varying", "size");
    folder.write("sizes.c", format!("#include <freia.h>\n{functions}"));
    let text = succeed(&mut freia(&folder, "explain --frame 32x20 sizes.c")).stdout;
    let lines = Vec::from_iter(text.lines().filter(|it| it.contains("scratch: ")));
    assert!(
        lines[0].contains(" bytes for frames of 32x20, or "),
        "{text}"
    );
    let depends = |line: &&str| line.contains("depends on values at run time");
    assert!(lines.len() == 3 && lines[1..].iter().all(depends), "{text}");
}

#[test]
fn a_link_that_cannot_work_without_an_operating_system_says_why() {
    let folder = Folder::new();
    let link = |call: &str, flags: &str| {
        let source = format!("#include <freia.h>\nvoid _start(void) {{ {call}; }}");
        folder.write("main.c", source);
        let line = format!("cc {FIRMWARE_FLAGS} main.c -nostdlib {flags}");
        Run::of(&mut freia(&folder, &line)).exited_with(1)
    };
    link("freia_common_create_data(8, 9, 9)", "")
        .said("needs a heap")
        .said("add `-lgcc`");
    link("freia_common_rx_image(0, 0)", "-lgcc")
        .said("channels need an operating system")
        .never_said("add `-lgcc`");

    // The headers need none but the compiler's own.
    let mut compiler = folder.command("arm-none-eabi-gcc");
    let own = succeed(compiler.arg("-print-file-name=include")).stdout;
    folder.write(
        "main.c",
        "#include <freia.h>\nvoid f(void) { FREIA_ERROR(\"no\"); }",
    );
    let line = format!("cc {FIRMWARE_FLAGS} -Wall -c main.c -nostdinc -isystem {own}");
    succeed(&mut freia(&folder, &line));
}
