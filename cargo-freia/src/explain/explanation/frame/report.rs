//! The cost of a frame, in words and as JSON.

use freia_backends::estimate::DeviceWork;
use serde_json::{Value, json};

use super::{FrameCost, HostWork, OpenLoop, RegionCost};
use crate::explain::explanation::json::span;

impl FrameCost {
    pub fn headline(&self) -> String {
        let (width, height) = self.size;
        let bound = if self.loops.is_empty() {
            ""
        } else {
            "at least "
        };
        let (work, machine) = (describe(self.work), self.machine);
        format!("{bound}{work} at {width}x{height} on a simulated {machine}")
    }

    fn frames_per_second(&self) -> Option<f64> {
        let hertz = self.hertz.filter(|_| self.work.cycles > 0)?;
        Some(hertz / self.work.cycles as f64)
    }

    /// Lists of lines under headings. Empty lists are left out.
    pub fn facts(&self) -> Vec<(&'static str, Vec<String>)> {
        let rate = match (self.hertz, self.frames_per_second()) {
            (Some(hertz), Some(rate)) => format!(
                "{}{rate:.*} frames a second at {} MHz, without the host's time",
                if self.loops.is_empty() {
                    ""
                } else {
                    "at most "
                },
                (2. - rate.log10().floor()).max(0.) as usize,
                hertz / 1e6
            ),
            (Some(_), None) => "the accelerator does not limit it".to_owned(),
            (None, _) => "give `--clock`, such as `--clock 100MHz`".to_owned(),
        };
        let mut host = Vec::from_iter(self.host.iter().map(HostWork::describe));
        host.extend(host.is_empty().then(|| "no image call".to_owned()));
        let lists = [
            ("rate", vec![rate]),
            (
                "regions",
                self.regions.iter().map(RegionCost::describe).collect(),
            ),
            (
                "not counted",
                self.loops.iter().map(OpenLoop::describe).collect(),
            ),
            ("on the host", host),
        ];
        lists.into_iter().filter(|it| !it.1.is_empty()).collect()
    }

    /// Every key here is public, and documented in `docs/explain.md`.
    pub fn for_tools(&self, package: Option<&str>) -> Value {
        let region = |it: &RegionCost| {
            json!({
                "region": it.number,
                "runs": it.runs,
                "passes": it.work.passes,
                "cycles": it.work.cycles,
                "note": it.note,
            })
        };
        let open = |it: &OpenLoop| {
            json!({
                "region": it.region,
                "span": span(&it.at),
                "iterations": it.factor,
                "passes": it.each.passes,
                "cycles": it.each.cycles,
                "variables": it.variables,
            })
        };
        let host = |it: &HostWork| json!({"message": it.what, "span": it.at.as_ref().map(span), "runs": it.runs});
        json!({
            "reason": "frame",
            "package": package,
            "machine": self.machine,
            "simulated": true,
            "width": self.size.0,
            "height": self.size.1,
            "clock_hz": self.hertz,
            "passes": self.work.passes,
            "cycles": self.work.cycles,
            "frames_per_second": self.frames_per_second(),
            "regions": Value::from_iter(self.regions.iter().map(region)),
            "uncounted_loops": Value::from_iter(self.loops.iter().map(open)),
            "host": Value::from_iter(self.host.iter().map(host)),
        })
    }
}

fn describe(DeviceWork { passes, cycles }: DeviceWork) -> String {
    let plural = if passes == 1 { "" } else { "es" };
    format!("{passes} pass{plural} and {cycles} cycles")
}

fn times(runs: u64) -> String {
    match runs {
        1 => "once".to_owned(),
        _ => format!("{runs} times"),
    }
}

impl RegionCost {
    fn describe(&self) -> String {
        let count = match self.runs {
            0 => "not counted".to_owned(),
            runs => format!("{}, {}", describe(self.work), times(runs)),
        };
        match self.note.as_str() {
            "" => format!("region {}: {count}", self.number),
            note => format!("region {}: {count} ({note})", self.number),
        }
    }
}

impl OpenLoop {
    fn describe(&self) -> String {
        let place = self.at.short();
        let each = match self.factor {
            1 => "each further iteration".to_owned(),
            factor => format!("every {factor} further iterations"),
        };
        let options = Vec::from_iter(self.variables.iter().map(|it| format!("`--set {it}=N`")));
        let options = match options.is_empty() {
            true => format!("`--iterations {place}=N`"),
            false => options.join(" and "),
        };
        format!(
            "{} for {each} at {place}; give {options}",
            describe(self.each)
        )
    }
}

impl HostWork {
    fn describe(&self) -> String {
        match (self.runs, &self.at) {
            (Some(runs), _) => format!("{}; {}", self.what, times(runs)),
            (None, Some(at)) => format!("{} ({})", self.what, at.short()),
            (None, None) => self.what.clone(),
        }
    }
}
