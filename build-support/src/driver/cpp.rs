//! Keeps the cost of a C++ file low. Even preprocessing it takes a tenth of its compilation.
//!
//! Image calls are never inline, so the object as written tells whether the file has any. Where the
//! source makes that likely, the work starts without waiting for the object.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use super::dialect::WRITE_SIDE_FILES;
use super::flags::CompilerArgument;
use super::layout::contains;
use super::plan::FilePlan;
use super::symbols::LinkerSymbol;
use super::text::CALL_PREFIXES;
use super::unit::CompilationUnit;
use freia_regions::library::opencv::Row;

/// Flags with which a compilation reads or writes more files that are named after its object.
const NAMED_AFTER_THE_OBJECT: &str = "-save-temps* -fprofile-* -fauto-profile*";

/// A C++ file that is being compiled as written.
pub struct CppFile<'a> {
    /// How to compile it.
    pub unit: CompilationUnit<'a>,
    /// Where the object as written goes.
    pub object: &'a Path,
    /// A folder of its own for generated files.
    pub scratch: &'a Path,
}

/// Runs `as_written`, which compiles `files`. Returns what it returns, and a plan for each file that
/// may have image calls.
pub fn plan_while_compiling<T, E>(
    files: &[CppFile],
    cache: Option<&Path>,
    as_written: impl FnOnce() -> Result<T, E>,
) -> Result<(T, Vec<Option<FilePlan>>), E> {
    let are_needless = Vec::from_iter(files.iter().map(|_| AtomicBool::new(false)));
    let start_early = |(file, is_needless): (&CppFile, &AtomicBool)| {
        let is_wanted = || !is_needless.load(Ordering::Relaxed);
        let is_likely = is_wanted() && file.unit.shows_image_calls();
        let plan = is_likely.then(|| file.plan()).flatten()?;
        let writes_more =
            |flag: &CompilerArgument| flag.is(NAMED_AFTER_THE_OBJECT) || flag.is(WRITE_SIDE_FILES);
        Some(
            match is_wanted() && !file.unit.flags.iter().any(writes_more) {
                true => file
                    .unit
                    .build_ahead(plan, file.object, file.scratch, cache),
                false => plan,
            },
        )
    };
    let (outcome, early) = thread::scope(|scope| {
        let early =
            scope.spawn(|| Vec::from_iter(files.iter().zip(&are_needless).map(start_early)));
        let outcome = as_written();
        for (file, is_needless) in files.iter().zip(&are_needless) {
            let has_calls = outcome.is_ok() && may_import_image_calls(file.object);
            is_needless.store(!has_calls, Ordering::Relaxed);
        }
        (outcome, early.join())
    });
    let early = early.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    let plans = files.iter().zip(early).zip(are_needless);
    let plans = plans.map(
        |((file, plan), is_needless)| match is_needless.into_inner() {
            true => None,
            false => plan.or_else(|| file.plan()),
        },
    );
    Ok((outcome?, plans.collect()))
}

impl CppFile<'_> {
    /// `None` if the file does not preprocess, which the compiler reports by itself.
    fn plan(&self) -> Option<FilePlan> {
        FilePlan::for_all(&[(self.unit, self.unit.preprocess().ok()?)]).pop()
    }
}

impl CompilationUnit<'_> {
    /// Whether the source itself, without its headers, seems to make an image call.
    pub fn shows_image_calls(&self) -> bool {
        let bytes = fs::read(self.compiler.folder.join(self.source)).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let opens_namespace = text.contains("using namespace cv");
        let calls_opencv = |before: &str| {
            let before = before.trim_end();
            let rest = before.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
            let name = &before[rest.len()..];
            let is_bare = !rest.ends_with([':', '.', '>']) && !matches!(name, "min" | "max");
            Row::names().any(|it| it == name)
                && (rest.ends_with("cv::") || (opens_namespace && is_bare))
        };
        CALL_PREFIXES.iter().any(|it| text.contains(it)) || text.split('(').any(calls_opencv)
    }
}

/// False only if the object surely refers to nothing of FREIA, and to no call of OpenCV that can be
/// fused.
fn may_import_image_calls(object: &Path) -> bool {
    // With `-o /dev/null` there is no object to replace.
    let bytes = object.is_file().then(|| fs::read(object).ok()).flatten();
    if !bytes.is_some_and(|it| contains(&it, "freia_") || contains(&it, "2cv")) {
        return false;
    }
    let is_image_call = |symbol: &LinkerSymbol| {
        let name = symbol.name.trim_start_matches('_');
        let mangled = |call: &str| name.contains(&format!("{}{call}", call.len()));
        let is_opencv = name.starts_with("ZN2cv") || name.starts_with("ZNK2cv");
        // An operator's name is letters, where a function's starts with its length.
        let is_operator = (name.strip_prefix("ZN2cv"))
            .is_some_and(|it| it.starts_with(char::is_lowercase) && it.contains("Mat"));
        name.starts_with("freia_") || is_operator || (is_opencv && Row::names().any(mangled))
    };
    let symbols = LinkerSymbol::list(object, &[]);
    // `nm` may be missing, or unable to read the objects of link-time optimisation.
    symbols.iter().all(|it| it.name.contains("gnu_lto"))
        || symbols
            .iter()
            .any(|it| !it.is_defined() && is_image_call(it))
}
