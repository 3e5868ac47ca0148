//! What a run did to files, from its sandbox and the journal of `templates/compare/journal.c`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use crate::sandbox::Sandbox;

/// Where a program put something.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum OutputSink {
    Stdout,
    Stderr,
    /// A path, and how often it had been written over before.
    File(PathBuf, usize),
}

impl fmt::Display for OutputSink {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Stdout => f.write_str("the standard output"),
            Self::Stderr => f.write_str("the standard error"),
            Self::File(path, 0) => path.display().fmt(f),
            Self::File(path, earlier) => write!(f, "{} (write {})", path.display(), earlier + 1),
        }
    }
}

#[derive(Default)]
pub struct Journal {
    /// In the order of writing, each with the file that holds it. A path that the program has
    /// removed by its end was no result, and is left out.
    pub written: Vec<(OutputSink, PathBuf)>,
    /// Those of the user's files that it removed.
    pub removed: BTreeSet<PathBuf>,
    /// The paths that it could not change because of the sandbox.
    pub refused: Vec<PathBuf>,
    /// The pipes and devices that it wrote to.
    pub uncompared: BTreeSet<PathBuf>,
    pub reads_clock: bool,
}

impl Journal {
    /// Ends `sandbox`, and keeps what was written in `folder`. Paths are given from `here` if they can be.
    pub fn replay(folder: &Path, sandbox: Sandbox, here: &Path) -> io::Result<Self> {
        let records = match fs::read(folder.join("journal")) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
            records => records?,
        };
        let fields = Vec::from_iter(records.split(|&byte| byte == 0));
        let mut journal = Self::default();
        // Each write, with the copy that was taken of it if another followed.
        let mut writes = Vec::<(PathBuf, Option<PathBuf>)>::new();
        let mut aside = BTreeMap::new();
        for [step, path] in fields.as_chunks().0 {
            let path = sandbox.outside(Path::new(OsStr::from_bytes(path)));
            let file = |name| folder.join(OsStr::from_bytes(name));
            match step {
                [b'W'] => writes.push((path, None)),
                [b'S', name @ ..] => match writes.iter_mut().rfind(|it| it.0 == path) {
                    Some((_, copy @ None)) => *copy = Some(file(name)),
                    _ => writes.push((path, Some(file(name)))),
                },
                [b'A', name @ ..] => {
                    writes.push((path.clone(), None));
                    aside.extend(file(name).exists().then(|| (path, file(name))));
                }
                [b'X'] => journal.refused.push(path),
                _ => journal.reads_clock = true,
            }
        }
        let mut changes = sandbox.finish(folder)?;
        changes.written.append(&mut aside);

        // Some writes bypass the preloaded library, and show only in the sandbox.
        let open = BTreeMap::from_iter(writes.iter().map(|(path, copy)| (path, copy.is_none())));
        let unseen = (changes.written.keys()).filter(|path| open.get(path) != Some(&true));
        let unseen = Vec::from_iter(unseen.map(|path| (path.clone(), None)));
        writes.extend(unseen);
        let last = HashMap::<_, _>::from_iter(writes.iter().map(|it| &it.0).zip(0..));
        let short = |path: &Path| path.strip_prefix(here).unwrap_or(path).to_owned();
        let mut counts = HashMap::new();
        for ((path, copy), number) in writes.iter().zip(0..) {
            let Some(at_the_end) = changes.written.get(path) else {
                journal
                    .uncompared
                    .extend(is_channel(path).then(|| short(path)));
                continue;
            };
            if let Some(file) = copy
                .as_ref()
                .or((last[path] == number).then_some(at_the_end))
            {
                let earlier = counts.entry(path).and_modify(|it| *it += 1).or_insert(0);
                let sink = OutputSink::File(short(path), *earlier);
                journal.written.push((sink, file.clone()));
            }
        }
        journal.removed = changes.removed.iter().map(|path| short(path)).collect();
        Ok(journal)
    }
}

/// Whether `path` is a pipe or a device, whose output cannot be captured.
fn is_channel(path: &Path) -> bool {
    let is_idle = ["/dev/null", "/dev/zero"].map(Path::new).contains(&path);
    let file_type = path.metadata().map(|it| it.file_type());
    !is_idle && file_type.is_ok_and(|it| it.is_fifo() || it.is_char_device())
}
