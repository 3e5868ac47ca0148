//! The table of `cargo freia compare`, and its JSON form.

use std::path::PathBuf;
use std::time::Duration;

use freia_build::internal::TargetName;
use serde_json::json;

use super::child::Termination;
use super::mismatch::Mismatch;
use super::recorder::Recording;

/// How one target did.
pub struct TargetResult {
    pub target: TargetName,
    /// Of the fastest run.
    pub time: Duration,
    pub helper_runs: u64,
    guard_failures: u64,
    device_passes: u64,
    device_cycles: u64,
    pub mismatches: Vec<Mismatch>,
    /// The folder that shows them.
    pub saved: Option<PathBuf>,
}

impl TargetResult {
    pub fn new(target: TargetName, run: &Recording) -> Self {
        Self {
            target,
            time: run.time,
            helper_runs: run.stat("helper_runs"),
            guard_failures: run.stat("guard_failures"),
            device_passes: run.stat("device_passes"),
            device_cycles: run.stat("device_cycles"),
            mismatches: Vec::new(),
            saved: None,
        }
    }

    pub fn differs(&self) -> bool {
        !self.mismatches.is_empty()
    }

    fn is_timed_out(&self) -> bool {
        let is_it = |it: &Mismatch| matches!(it, Mismatch::Ending([_, Termination::TimeLimit(_)]));
        self.mismatches.iter().any(is_it)
    }

    /// A simulator's time says nothing of the machine's, and wrong results have no speed.
    fn speed_up(&self, as_written: &TargetResult) -> Option<f64> {
        let counts = !self.target.is_simulated() && !self.differs();
        counts.then(|| as_written.time.div_duration_f64(self.time))
    }

    fn cells(&self, as_written: &TargetResult) -> [String; 8] {
        let verdict = match self.differs() {
            true if self.is_timed_out() => "TIMED OUT",
            true => "DIFFERENT",
            false if self.target.accelerates() => "same",
            false => "as written",
        };
        let if_any = |count: u64| match count {
            0 => "-".to_owned(),
            _ => count.to_string(),
        };
        let speed_up = self.speed_up(as_written);
        [
            self.target.to_string(),
            verdict.into(),
            format!("{:.1} ms", self.time.as_secs_f64() * 1e3),
            speed_up.map_or("-".into(), |it| format!("{it:.2}x")),
            self.helper_runs.to_string(),
            self.guard_failures.to_string(),
            if_any(self.device_passes),
            if_any(self.device_cycles),
        ]
    }
}

/// The first row is the program as written.
pub fn text(rows: &[TargetResult]) -> String {
    let head = "target,results,time,speed-up,fused runs,guard failures,passes,simulated cycles";
    let mut table = vec![Vec::from_iter(head.split(',').map(String::from))];
    table.extend(rows.iter().map(|row| row.cells(&rows[0]).to_vec()));
    let mut text = String::new();
    for line in &table {
        let cells = line.iter().enumerate().map(|(column, cell)| {
            let width = table.iter().map(|it| it[column].len()).max().unwrap_or(0);
            match column {
                0 | 1 => format!("{cell:width$}"),
                _ => format!("{cell:>width$}"),
            }
        });
        text += &(Vec::from_iter(cells).join("  ") + "\n");
    }
    for row in rows.iter().filter(|row| row.differs()) {
        text += &format!("\n{} differs from the program as written:\n", row.target);
        for mismatch in &row.mismatches {
            text += &format!("  {}\n", mismatch.describe(&format!("on {}", row.target)));
        }
        if let Some(folder) = &row.saved {
            let picture = Some(folder.join("difference.png")).filter(|it| it.exists());
            text += &format!("  see {}\n", picture.as_ref().unwrap_or(folder).display());
        }
    }
    text
}

pub fn json(rows: &[TargetResult]) -> String {
    let line = |row: &TargetResult| {
        let other = format!("on {}", row.target);
        let object = json!({
            "reason": "compared",
            "target": row.target.to_string(),
            "same": !row.differs(),
            "seconds": row.time.as_secs_f64(),
            "speed_up": row.speed_up(&rows[0]),
            "helper_runs": row.helper_runs,
            "guard_failures": row.guard_failures,
            "device_passes": row.device_passes,
            "device_cycles": row.device_cycles,
            "mismatches": Vec::from_iter(row.mismatches.iter().map(|it| it.json(&other))),
            "saved": row.saved.as_ref().map(|folder| folder.to_string_lossy()),
        });
        format!("{object}\n")
    };
    rows.iter().map(line).collect()
}
