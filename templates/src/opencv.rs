//! What is generated for C++ that calls OpenCV: the recorder and its wrappers, which go into the
//! user's file, and the C around the routines.

use minijinja::{Value, context};

use crate::render::render;

macro_rules! c {
    ($name:literal) => {
        include_str!(concat!("../c/opencv/", $name))
    };
}

macro_rules! cpp {
    ($name:expr) => {
        include_str!(concat!("../cpp/", $name))
    };
}

/// The most operands of a recorded call.
pub const OPERANDS: usize = 10;

/// Named variables, and members of objects that are no pixels, of up to this many bytes are never
/// part of an image that the recorder holds.
pub const SMALLEST_BORROWED: usize = 1024;

/// The C++ that defers calls.
#[derive(Debug)]
pub struct Recorder<'a> {
    /// The symbol of the file's traces.
    pub name: &'a str,
    /// How many traces there are.
    pub traces: usize,
    /// The most calls in one.
    pub longest: usize,
    /// One more than the highest number of a site.
    pub sites: usize,
    /// The major and the minor version of OpenCV's headers.
    pub version: [u32; 2],
    /// Where a type's code has its number of channels.
    pub channel_shift: u32,
}

impl Recorder<'_> {
    /// It follows `opencv2/core.hpp`, outside any namespace.
    pub fn render(&self) -> String {
        let values = context! {
            shared => c!("call.h"),
            parts => vec![
                cpp!("spares.cpp"), cpp!("trials.cpp"), cpp!("recording.cpp"), cpp!("memory.cpp"),
                cpp!("call.cpp"), cpp!("mat.cpp"),
            ],
            name => self.name,
            traces => self.traces,
            longest => self.longest,
            sites => self.sites,
            version => self.version.to_vec(),
            channel_shift => self.channel_shift,
        };
        render(cpp!("recorder.cpp.j2"), values) + "\n"
    }
}

/// What stands for a function that only writes images.
#[derive(Debug)]
pub struct Wrapper<'a> {
    /// The wrapper's own name.
    pub name: &'a str,
    /// OpenCV's function, with its namespace.
    pub function: &'a str,
    /// As in OpenCV's header, with the default arguments.
    pub parameter_list: &'a str,
    /// For each parameter: its name, the method of `Call` that describes it, and the expression that
    /// reads it back from the `Arguments` called `it`.
    pub parameters: Vec<(&'a str, &'a str, String)>,
}

impl Wrapper<'_> {
    /// It follows the recorder and the function's declaration.
    pub fn render(&self) -> String {
        let all = || self.parameters.iter();
        let values = context! {
            wrapper => self.name,
            function => self.function,
            parameter_list => self.parameter_list,
            names => Vec::from_iter(all().map(|it| it.0)).join(", "),
            first => self.parameters[0].0,
            described => String::from_iter(all().map(|(name, method, _)| format!(".{method}({name})"))),
            recorded => Vec::from_iter(all().map(|it| &*it.2)).join(", "),
        };
        in_namespace(&render(cpp!("wrapper.cpp.j2"), values))
    }
}

/// The wrapper of a function that measures, or takes a list of images. It has the function's name.
pub fn written_wrapper(function: &str) -> Option<String> {
    macro_rules! files {
        ($($name:literal)*) => {
            [$(($name, cpp!(concat!("calls/", $name, ".cpp")))),*]
        };
    }
    let all = files!(
        "adaptiveThreshold" "countNonZero" "equalizeHist" "mean" "meanStdDev" "merge" "minMaxLoc"
        "normalize" "split" "sum" "threshold"
    );
    let (_, text) = all.into_iter().find(|(name, _)| *name == function)?;
    Some(in_namespace(text))
}

fn in_namespace(text: &str) -> String {
    format!("namespace cv {{ namespace __freia {{ namespace {{\n{text}\n}}}}}}\n")
}

/// The C++ file of a Rust crate that calls the `opencv` crate.
#[derive(Debug)]
pub struct CrateRecorder<'a> {
    /// The symbol that the Rust refers to.
    pub name: &'a str,
    /// What [`Recorder`] renders.
    pub recorder: &'a str,
    /// Those of the calls.
    pub wrappers: Vec<&'a str>,
    /// The text of each distinct call, whether it is a method's, and its sites.
    pub calls: Vec<(&'a str, bool, &'a [usize])>,
    /// The most variables in a list of dead ones.
    pub most_dead: usize,
}

/// What that includes.
pub const HEADERS: [&str; 2] = ["opencv2/core.hpp", "opencv2/imgproc.hpp"];

impl CrateRecorder<'_> {
    /// C++17 that needs only OpenCV's headers.
    pub fn render(self) -> String {
        let call = |(text, is_method, sites): (&str, bool, &[usize])| context! { text => text.to_owned(), is_method, sites => sites.to_vec() };
        let values = context! {
            headers => HEADERS.to_vec(),
            name => self.name,
            recorder => self.recorder,
            wrappers => Value::from_iter(self.wrappers),
            calls => Value::from_iter(self.calls.into_iter().map(call)),
            most_dead => self.most_dead,
            dead => Vec::from_iter(0..self.most_dead),
        };
        render(cpp!("crate.cpp.j2"), values) + "\n"
    }
}

/// The C that calls one routine, given the recorded calls as `c`.
#[derive(Debug)]
pub struct TraceEntry {
    /// For each call: its site, and the number of its guard.
    pub steps: Vec<[usize; 2]>,
    /// The operands that it writes, counted over all calls.
    pub stores: Vec<usize>,
    /// It is known to be faster than OpenCV on a large image.
    pub is_faster: bool,
    /// Room for tables.
    pub declarations: Vec<String>,
    /// The routine's image parameters.
    pub images: Vec<String>,
    /// Its scalar parameters.
    pub scalars: Vec<String>,
    /// How many results it has.
    pub results: usize,
    /// Its name.
    pub routine: String,
    /// What to return once it has run.
    pub answer: String,
}

/// The helper file of a C++ file.
#[derive(Debug)]
pub struct TraceFile<'a> {
    /// The symbol that the recorder refers to.
    pub name: &'a str,
    /// The target's code.
    pub routines: &'a str,
    /// Each test of a symbol: a `FREIA_LINK_` macro or `CV_LINK_LIBRARY`, and its further arguments.
    pub links: Vec<[String; 2]>,
    /// The conditions of each guard, on the call `c`.
    pub guards: Vec<Vec<String>>,
    /// In the order in which they are tried.
    pub traces: Vec<TraceEntry>,
}

impl TraceFile<'_> {
    /// C99 that needs only `freia_helper.h`.
    pub fn render(self) -> String {
        let count = self.traces.len();
        let entry = |trace: TraceEntry| {
            context! {
                step_count => trace.steps.len(),
                store_count => trace.stores.len(),
                steps => Vec::from_iter(trace.steps.iter().map(|step| step.to_vec())),
                stores => trace.stores,
                is_faster => u8::from(trace.is_faster),
                declarations => trace.declarations,
                images => trace.images,
                scalars => trace.scalars,
                results => trace.results,
                routine => trace.routine,
                answer => trace.answer,
            }
        };
        let values = context! {
            name => self.name,
            count,
            links => Vec::from_iter(self.links.iter().map(|link| link.to_vec())),
            guards => self.guards,
            traces => Value::from_iter(self.traces.into_iter().map(entry)),
        };
        let parts = [
            c!("prologue.c"),
            crate::OVERLAP,
            crate::GUARDS,
            c!("call.h"),
            c!("operands.c"),
            c!("grids.c"),
            c!("probes.c"),
            c!("models.c"),
            c!("statistics.c"),
            c!("traces.c"),
            c!("threads.c"),
            self.routines,
            &render(c!("table.c.j2"), values),
        ];
        parts.join("\n") + "\n"
    }
}
