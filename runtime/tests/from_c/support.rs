//! The C in `support/`, in programs that carry it and link nothing of ours.

use std::fs;
use std::process::Command;

use crate::program::{Program, STRICT, succeed};

/// `command` is a compiler and its flags.
fn build(command: &str, name: &str) -> Program {
    let mut words = command.split(' ');
    let mut compiler = Command::new(words.next().unwrap());
    compiler.arg("-std=c99").args(STRICT).args(words);
    Program::build_without_library(&mut compiler, &format!("support/{name}"))
}

/// The names of the instruction sets that this processor has, best last.
fn instruction_sets() -> Vec<&'static str> {
    #[cfg(target_arch = "x86_64")]
    let others = [
        ("sse2", true),
        ("avx2", is_x86_feature_detected!("avx2")),
        ("avx512", is_x86_feature_detected!("avx512vbmi2")),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let others = [("neon", cfg!(target_arch = "aarch64"))];
    let present = others.into_iter().filter(|it| it.1).map(|it| it.0);
    ["plain"].into_iter().chain(present).collect()
}

#[test]
fn settings_are_obeyed_or_else_named_and_replaced() {
    let program = build("cc", "settings");
    let run = |name, value| succeed(program.command().env(name, value));
    let sets = instruction_sets();
    let best = sets[sets.len() - 1];
    let processors = std::thread::available_parallelism().unwrap().get().min(256);
    let default = format!("{best} {processors}\n");

    assert_eq!(run("FREIA_ISA", ""), (default.clone(), String::new()));
    for set in &sets {
        let chosen = (format!("{set} {processors}\n"), String::new());
        assert_eq!(succeed(program.command().env("FREIA_ISA", set)), chosen);
    }
    assert!(run("FREIA_ISA", " PLAIN ").0.starts_with("plain "));
    let absent = if best == "neon" { "avx2" } else { "neon" };
    let sets = sets.join(", ");
    let warning =
        format!("freia: FREIA_ISA is {absent:?}, but this processor has {sets}; using {best}\n");
    assert_eq!(run("FREIA_ISA", absent), (default.clone(), warning));

    let three = (format!("{best} 3\n"), String::new());
    assert_eq!(run("FREIA_THREADS", "3"), three);
    for bad in ["0", "257", "2x"] {
        let rule = "not a number from 1 to 256";
        let warning = format!("freia: FREIA_THREADS is {bad:?}, {rule}; ignoring it\n");
        assert_eq!(run("FREIA_THREADS", bad), (default.clone(), warning));
    }

    if cfg!(target_os = "linux") {
        for (file, text) in [
            ("v2/cpu.max", "max 100000"),
            ("v2/a/cpu.max", "350000 100000"),
            ("v2/a/b/cpu.max", "600000 100000"),
            ("v1/cpu.cfs_quota_us", "-1"),
            ("v1/cpu.cfs_period_us", "100000"),
            ("v1/a/cpu.cfs_quota_us", "50000"),
            ("v1/a/cpu.cfs_period_us", "100000"),
        ] {
            fs::create_dir_all(program.path(file).parent().unwrap()).unwrap();
            fs::write(program.path(file), text).unwrap();
        }
        let quota = |mount, group| succeed(program.command().args([mount, group])).0;
        assert_eq!([quota("v2", "/"), quota("v1", "/")], ["64\n", "64\n"]);
        assert_eq!(quota("v2", "/a/b/unseen"), "3\n");
        assert_eq!(quota("v1", "/a"), "1\n");
    }
}

#[test]
fn callers_on_several_threads_each_get_every_task_run_once() {
    for command in ["cc -fsanitize=address", "cc -DFREIA_RT_NO_POSIX"] {
        let program = build(command, "tasks");
        let printed = succeed(program.command().env("FREIA_THREADS", "4")).0;
        assert_eq!(printed, "5991 tasks\n".repeat(3), "{command}");
    }
}

#[test]
fn an_opencl_device_and_its_tiles_are_chosen_by_the_rules() {
    let printed = succeed(&mut build("cc", "opencl_choices").command()).0;
    let expected = r#"'': Adreno 630
'GPU': Adreno 630
'cpu': Cortex
'0': Cortex
'adreno': Adreno 630
'630': Adreno 630
'1': "Old" has no OpenCL C 1.2
'gpu': no device is "gpu" (there are: 0 "Cortex")
'': there is no device
32 KiB: 128x32
4 KiB: 16x4
1 KiB: 0x0
"#;
    assert_eq!(printed, expected);
}

#[test]
fn a_program_that_carries_the_opencl_host_runs_a_kernel_or_says_why_not() {
    let run = |command: &str| {
        let program = build(command, "opencl_run");
        let mut command = program.command();
        // The driver runs a linker, and leaks.
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command.env("ASAN_OPTIONS", "detect_leaks=0");
        succeed(command.env("POCL_CACHE_DIR", program.path("cache")))
    };
    let ran = ("2 4 6 8 10 12\n".to_owned(), String::new());
    assert_eq!(run("cc -fsanitize=address,undefined"), ran);
    let (printed, warning) = run("clang -DFREIA_RT_NO_POSIX");
    assert_eq!(printed, "1 2 3 4 5 6\n");
    assert!(warning.contains("only on POSIX systems; running on the host"));
}

const ALL_AGREE: &str = "120 random cases and a corridor agree\n";

#[test]
fn reconstruction_equals_its_definition_on_every_instruction_set() {
    let program = build("clang -O1 -fsanitize=address", "reconstruct");
    for set in instruction_sets() {
        let printed = succeed(program.command().env("FREIA_ISA", set));
        assert_eq!(printed, (ALL_AGREE.to_owned(), String::new()), "{set}");
    }
    for compiler in ["gcc", "clang"] {
        let command = format!("{compiler} -O1 -U__SSE2__ -U__ARM_NEON");
        let plain = build(&command, "reconstruct");
        assert_eq!(succeed(&mut plain.command()).0, ALL_AGREE, "{compiler}");
    }

    let neon = build("aarch64-linux-gnu-gcc -O1 -static", "reconstruct");
    let printed = succeed(Command::new("qemu-aarch64").arg(neon.path("program"))).0;
    assert_eq!(printed, ALL_AGREE);
}

#[test]
fn reconstruction_on_32_bit_arm_uses_neon_only_where_there_is_one() {
    let command = "arm-linux-gnueabihf-gcc -O1 -static -DFREIA_RT_ONLY_ISA=FREIA_RT_NEON";
    let program = build(command, "reconstruct");
    for processor in ["cortex-a9", "cortex-a9,neon=off"] {
        let mut qemu = Command::new("qemu-arm");
        qemu.args(["-cpu", processor]).arg(program.path("program"));
        assert_eq!(succeed(&mut qemu).0, ALL_AGREE, "{processor}");
    }
}
