//! The simulators, under helpers that no compiler made.

use std::fs;

use crate::program::{Program, succeed};

#[test]
fn the_simulators_run_count_and_refuse() {
    let program = Program::build("simulators");
    let run = |group| succeed(program.command().arg(group).env("FREIA_STATS", "stats")).1;
    for group in [
        "spoc_units",
        "terapix_entries",
        "terapix_tiles",
        "mppa_kernels",
        "mppa_tiles",
        "sigmac_agents",
    ] {
        assert_eq!(run(group), "");
    }

    // Each pass has two columns of tiles, with 16 rows and then 6.
    let terapix = 2 * 22 * (2 * 24) + 2 * 22 * (15 + 15 + 3) + 4 * 2;
    let spoc = (200 + 8 * 21) + (200 + 32 * 21);
    // A tile owns 4 rows of 20 pixels and holds 6, or 5 at an edge. A cluster has one, and then 8.
    let tile = |held: u32| held * 20 + (held * 20).div_ceil(16) * 9 + 80 / 16 + 80;
    let mppa = tile(6) + 7 * tile(6) + tile(5);
    // The erosion sets the rate. With queues of one row, it also waits for each of the 10.
    let sigmac = (2 * 20 + 10 * 180 + 2 * 20) + (20 + 10 * (20 + 180) + 2 * 20);
    for (group, transfers, cycles) in [
        ("spoc_counts", 5, spoc),
        ("terapix_counts", 4, terapix),
        ("mppa_counts", 4, mppa),
        ("sigmac_counts", 4, sigmac),
    ] {
        run(group);
        let stats = fs::read_to_string(program.path("stats")).unwrap();
        let counts = format!(
            r#""library_ops": 0, "helper_runs": 0, "guard_failures": 0, "device_passes": 2, "device_transfers": {transfers}, "device_cycles": {cycles}"#
        );
        assert!(stats.contains(&counts), "{stats} lacks {counts}");
    }

    let refusals = run("spoc_refusals")
        + &run("terapix_refusals")
        + &run("mppa_refusals")
        + &run("sigmac_refusals");
    assert_eq!(refusals, include_str!("../c/simulators/refusals.txt"));
}
