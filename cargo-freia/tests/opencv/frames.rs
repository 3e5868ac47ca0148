//! What happens over many frames: allocations, and the timing of helpers against OpenCV.

use crate::support::{Folder, Run};
use crate::{build_both, source};

/// The bytes of one grey frame of `frames.cpp`.
const FRAME: i64 = 320 * 240;

#[test]
fn frames_after_the_first_take_no_memory_and_keep_their_results() {
    let folder = Folder::new();
    folder.write("driver.cpp", "");
    crate::compile_driver(&folder, folder.path("driver.cpp"));
    build_both(&folder, "g++", &[source("frames.cpp")], &[]);
    // Gives the allocations since the first frame, and the bytes that are held beyond those then.
    let run = |case| {
        let [plain, fused] = ["plain", "fused"]
            .map(|it| Run::with_stats(folder.command(folder.path(it)).arg(case)).succeeded());
        assert_eq!(fused.stdout.lines().next(), plain.stdout.lines().next());
        assert_eq!(fused.stat("guard_failures"), 0, "{case}");
        let heap = fused.stdout.split_whitespace().skip(1);
        (
            Vec::from_iter(heap.map(|it| it.parse::<i64>().unwrap())),
            fused,
        )
    };
    assert_eq!(run("steady").0, [0, 0]);
    assert!(run("sizes").0[1] <= 0);
    assert!(run("threads").0[1] < FRAME);
    assert!(run("retired").0[1] < -4 * FRAME);

    // Whichever wins the trial, both have had their turns, and each frame has run once.
    let (_, cheap) = run("cheap");
    let counts = ["helper_runs", "library_ops"].map(|it| cheap.stat(it));
    assert!([[36, 3 * 4], [20, 3 * 20]].contains(&counts), "{counts:?}");
}
