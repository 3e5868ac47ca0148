//! Learns a build's flags from `make -n`. That may remake included files, so it runs in a copy.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;

use super::commands::Listed;
use super::report::Report;
use super::tree::{Kind, Tree};
use super::{SUPPORT, makefiles};

/// Larger files are data, and are empty in the copy.
const LARGEST_COPY: u64 = 4 << 20;
const PATIENCE: Duration = Duration::from_secs(120);

pub fn ask(tree: &Tree, report: &mut Report) -> Result<Listed> {
    let mut listed = Listed::default();
    let all = makefiles::of_user(tree);
    let is_top = |folder: &&&Path| !folder.ancestors().skip(1).any(|it| all.contains_key(it));
    let tops = Vec::from_iter(all.keys().filter(is_top));
    if tops.is_empty() {
        return Ok(listed);
    }
    let scratch = tempfile::tempdir()?;
    let copy = scratch.path().canonicalize()?.join("tree");
    copy_with_new_sources(tree, &copy)?;
    for &folder in tops {
        let transcript = scratch.path().join("commands");
        if let Err(cause) = dry_run(&copy.join(folder), &transcript) {
            let why = format!("its flags are not known, because `make -n` failed: {cause}");
            report.warn(&folder.join(all[folder]), why);
        }
        let text = String::from_utf8_lossy(&fs::read(transcript)?).into_owned();
        let [copy, root] = [&copy, &tree.root].map(|path| path.display().to_string());
        for (folder, words) in commands(&text) {
            let words = Vec::from_iter(words.iter().map(|word| word.replace(&copy, &root)));
            let folder = folder.display().to_string().replace(&copy, &root);
            listed.add_command(&words, Path::new(&folder), tree);
        }
    }
    Ok(listed)
}

/// Every C file is newer in the copy than what was built from it.
fn copy_with_new_sources(tree: &Tree, copy: &Path) -> io::Result<()> {
    // A user's own `GNUmakefile` may include this.
    fs::create_dir_all(copy.join(SUPPORT))?;
    File::create(copy.join(SUPPORT).join("launch.mk"))?;
    for entry in &tree.entries {
        let to = copy.join(&entry.path);
        match &entry.kind {
            Kind::Folder => fs::create_dir(to)?,
            Kind::Link(target) => std::os::unix::fs::symlink(target, to)?,
            Kind::File => {
                // One that cannot be read is reported in its turn.
                let Ok(mut from) = File::open(tree.root.join(&entry.path)) else {
                    continue;
                };
                let (metadata, mut to) = (from.metadata()?, File::create(to)?);
                if metadata.len() <= LARGEST_COPY {
                    io::copy(&mut from, &mut to)?;
                }
                to.set_permissions(metadata.permissions())?;
                to.set_modified(match entry.is_c() {
                    true => SystemTime::now(),
                    false => metadata.modified()?,
                })?;
            }
        }
    }
    Ok(())
}

fn dry_run(folder: &Path, transcript: &Path) -> io::Result<()> {
    let mut command = Command::new("make");
    command.args(["--dry-run", "--keep-going", "--print-directory"]);
    command
        .current_dir(folder)
        .env("PWD", folder)
        .env("LC_ALL", "C");
    command.env_remove("MAKEFLAGS").env_remove("MFLAGS");
    command.stdin(Stdio::null()).stderr(Stdio::null());
    let mut make = command.stdout(File::create(transcript)?).spawn()?;
    let start = Instant::now();
    // It fails where a library is yet to be built, having said all that matters.
    while make.try_wait()?.is_none() {
        if start.elapsed() > PATIENCE {
            make.kill()?;
            make.wait()?;
            return Err(io::ErrorKind::TimedOut.into());
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}

/// The calls of C compilers, each with the folder that it runs in.
fn commands(transcript: &str) -> Vec<(PathBuf, Vec<String>)> {
    let (mut folders, mut found) = (Vec::new(), Vec::new());
    for line in transcript.replace("\\\n", " ").lines() {
        if let Some((_, quoted)) = line.split_once(": Entering directory ") {
            folders.push(PathBuf::from(quoted.trim_matches(['\'', '`'])));
        } else if line.contains(": Leaving directory ") {
            folders.pop();
        }
        let mut folder = folders.last().cloned().unwrap_or_default();
        let mut words = Vec::new();
        for word in shlex::split(line).unwrap_or_default() {
            match word.strip_suffix(';') {
                Some(last) => words.extend([last.to_owned(), ";".to_owned()]),
                None => words.push(word),
            }
        }
        for command in words.split(|word| [";", "&&", "||", "|"].contains(&word.as_str())) {
            let settings = command
                .iter()
                .take_while(|it| it.is_empty() || it.contains('='));
            match &command[settings.count()..] {
                [cd, to] if cd == "cd" => folder.push(to),
                command if is_compiler(command) => found.push((folder.clone(), command.to_vec())),
                _ => {}
            }
        }
    }
    found
}

fn is_compiler(command: &[String]) -> bool {
    let names = command.iter().take(2).take_while(|word| *word != "echo");
    let mut names = names.filter_map(|word| word.rsplit('/').next());
    let is_known = |part| ["cc", "gcc", "clang", "c89", "c99", "freia"].contains(&part);
    names.any(|name| name.split('-').any(is_known))
}

#[cfg(test)]
mod tests {
    #[test]
    fn compilers_are_found_among_other_commands() {
        let transcript = "make: Entering directory '/t'\n\
             echo CC a.c; LANG=C arm-none-eabi-gcc-12 -c \\\n a.c\n\
             make[1]: Entering directory '/t/sub dir'\n\
             cd x && ccache cc -DA='1 2' b.c\n\
             cp b.c c.c\n\
             make[1]: Leaving directory '/t/sub dir'\n\
             cargo freia cc c.c\n";
        let found = super::commands(transcript).into_iter();
        let found = found.map(|(at, words)| format!("{}: {}", at.display(), words.join("|")));
        let expected = [
            "/t: arm-none-eabi-gcc-12|-c|a.c",
            "/t/sub dir/x: ccache|cc|-DA=1 2|b.c",
            "/t: cargo|freia|cc|c.c",
        ];
        assert_eq!(Vec::from_iter(found), expected);
    }
}
