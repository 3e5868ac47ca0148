//! What a run did to files, from the journal that `templates/compare/places.c` describes.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fmt, fs, io};

/// Where a program put something.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Outlet {
    Stdout,
    Stderr,
    /// A path, and how often it had been written over before.
    File(PathBuf, usize),
}

impl fmt::Display for Outlet {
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
    pub written: Vec<(Outlet, PathBuf)>,
    /// Those of the user's files that it removed.
    pub removed: BTreeSet<PathBuf>,
    pub reads_clock: bool,
}

impl Journal {
    /// Also removes what the run really made.
    pub fn replay(folder: &Path) -> io::Result<Self> {
        let records = match fs::read(folder.join("journal")) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
            records => records?,
        };
        let fields = Vec::from_iter(records.split(|&byte| byte == 0));
        let here = env::current_dir().unwrap_or_default();
        let mut journal = Self::default();
        let (mut versions, mut made) = (Vec::<(&Path, PathBuf)>::new(), Vec::new());
        for [step, path] in fields.as_chunks().0 {
            let path = Path::new(OsStr::from_bytes(path));
            let path = path.strip_prefix(&here).unwrap_or(path);
            let file = |version| folder.join(OsStr::from_bytes(version));
            match step {
                [b'W', version @ ..] => {
                    versions.push((path, file(version)));
                    journal.removed.remove(path);
                }
                [b'S', copy @ ..] => {
                    if let Some((_, last)) = versions.iter_mut().rfind(|it| it.0 == path) {
                        let live = std::mem::replace(last, file(copy));
                        versions.push((path, live));
                    }
                }
                [b'R', ..] => _ = journal.removed.insert(path.into()),
                [b'M'] => made.push(path),
                _ => journal.reads_clock = true,
            }
        }
        for path in made.iter().rev() {
            let _ = fs::remove_dir(path).or_else(|_| fs::remove_file(path));
        }
        let mut writes = HashMap::new();
        versions.retain(|(path, _)| !journal.removed.contains(*path));
        for (path, file) in versions {
            let earlier = writes.entry(path).and_modify(|it| *it += 1).or_insert(0);
            let outlet = Outlet::File(path.into(), *earlier);
            journal.written.push((outlet, file));
        }
        journal.removed.retain(|path| path.is_file());
        Ok(journal)
    }
}
