//! Fills a layer for commands that cannot have it overlaid: copies of the folders that they work in,
//! and links to all the rest, so that a path such as `../include` still leads somewhere.

use std::collections::{BTreeSet, VecDeque};
use std::io;
use std::path::{Path, PathBuf};

use crate::sandbox::{Layer, Setup};

pub fn fill(layer: &mut Layer, setup: &Setup) -> io::Result<()> {
    let replaced = setup.replacements.iter().filter_map(|it| it.path.parent());
    let temporary = layer.temporary_folder().to_owned();
    let needed = (setup.folders.iter().chain([&temporary])).map(PathBuf::as_path);
    let needed = BTreeSet::from_iter(needed.chain(replaced).flat_map(Path::ancestors));
    for folder in &needed {
        layer.add_folder(folder)?;
    }
    for file in &setup.replacements {
        layer.add_file(file)?;
    }
    // Breadth first, so that what is nearest is copied before the layer is full.
    let mut pending = VecDeque::from_iter(needed.iter().map(|it| it.to_path_buf()));
    while let Some(folder) = pending.pop_front() {
        let is_copied = setup.folders.iter().any(|it| folder.starts_with(it));
        let is_copied = is_copied && !layer.is_full();
        for (path, metadata) in layer.copy_entries(&folder, is_copied)? {
            if needed.contains(path.as_path()) {
                continue;
            } else if is_copied && metadata.is_dir() && is_worth_copying(&path, layer) {
                layer.add_folder(&path)?;
                pending.push_back(path);
            } else {
                layer.add_link(&path, &path)?;
            }
        }
    }
    Ok(())
}

/// Histories and build caches are large, and the kernel's folders hold no ordinary files.
fn is_worth_copying(folder: &Path, layer: &Layer) -> bool {
    let is_kernels = ["/dev", "/proc", "/sys"].map(Path::new).contains(&folder);
    let is_bulk = folder.ends_with(".git") || folder.join("CACHEDIR.TAG").exists();
    !is_kernels && !is_bulk && folder != layer.scratch
}
