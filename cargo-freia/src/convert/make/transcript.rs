//! Finds the calls of compilers among the shell commands that `make -n` prints.

use std::path::PathBuf;

use super::dry_run::DryRunSandbox;
use crate::convert::SUPPORT;

/// Starts the name that `launch.mk` gives to a compiler's path, with `@` for each `/`.
const STAND_IN: &str = "freia@";
/// What may stand before a command's name.
const PRELUDES: &[&str] = &[
    "if", "then", "else", "do", "!", "{", "time", "env", "exec", "nice",
];

#[derive(Default)]
pub struct Transcript {
    pub calls: Vec<CompilerCall>,
    /// Make's first complaint.
    pub failure: Option<String>,
}

pub struct CompilerCall {
    pub folder: PathBuf,
    /// From the compiler's name on, as the shell is given them.
    written: Vec<String>,
}

impl Transcript {
    pub fn read(text: &str) -> Self {
        let mut transcript = Transcript::default();
        let mut folders = Vec::new();
        for line in text.replace("\\\n", " ").lines() {
            let folder = folders.last().cloned().unwrap_or_default();
            if let Some((_, quoted)) = line.split_once(": Entering directory ") {
                folders.push(PathBuf::from(quoted.trim_matches(['\'', '`'])));
            } else if line.contains(": Leaving directory ") {
                folders.pop();
            } else if let Some((_, complaint)) = line.split_once(": *** ") {
                transcript.failure.get_or_insert(complaint.to_owned());
            } else {
                transcript.add_calls(line, folder);
            }
        }
        transcript
    }

    fn add_calls(&mut self, line: &str, mut folder: PathBuf) {
        let mut outer_folders = Vec::new();
        for (words, end) in simple_commands(line) {
            let is_prelude = |word: &&&str| PRELUDES.contains(word) || word.contains('=');
            let mut words = &words[words.iter().take_while(is_prelude).count()..];
            if words.iter().any(|word| word.starts_with("--mode=")) {
                // Libtool is given the whole command.
                words = &words[words.iter().take_while(|it| !is_compiler(it)).count()..];
            }
            match words {
                ["cd", to] => folder.extend(shlex::split(to).unwrap_or_default()),
                ["echo" | "printf" | ":", ..] => {}
                _ if words.iter().take(2).any(|it| is_compiler(it)) => {
                    self.calls.push(CompilerCall {
                        folder: folder.clone(),
                        written: words.iter().map(|&word| word.to_owned()).collect(),
                    })
                }
                _ => {}
            }
            match end {
                b'(' => outer_folders.push(folder.clone()),
                b')' => folder = outer_folders.pop().unwrap_or(folder),
                _ => {}
            }
        }
    }
}

impl CompilerCall {
    /// As the compiler gets them, after patterns and the likes of `` `pkg-config --cflags x` ``.
    pub fn words(&self, sandbox: &DryRunSandbox) -> Vec<String> {
        let line = self.written.join(" ");
        let expand = || {
            let mut shell = sandbox.command("sh", &self.folder).ok()?;
            let printed = shell.arg("-c").arg(format!("printf '%s\\0' {line}"));
            let printed = String::from_utf8(printed.output().ok()?.stdout).ok()?;
            Some(printed.split_terminator('\0').map(Into::into).collect())
        };
        let words = match line.contains(['`', '$', '*', '?', '~']) {
            true => expand(),
            false => shlex::split(&line),
        };
        let real = |word: String| match word.strip_prefix(STAND_IN) {
            Some(path) => format!("/{}", path.replace('@', "/")),
            None => word,
        };
        words.unwrap_or_default().into_iter().map(real).collect()
    }

    /// Whether it names the compiler by a path that `launch.mk` could not replace.
    pub fn misses_launcher(&self) -> bool {
        let is_ours = |word: &String| word.contains(SUPPORT) || word.contains("cargo");
        let compiler = &self.written[0];
        compiler.contains('/')
            && self.folder.join(compiler).exists()
            && !self.written.iter().take(2).any(is_ours)
    }
}

fn is_compiler(word: &str) -> bool {
    let name = word.trim_matches(['\'', '"']).rsplit(['/', '@']).next();
    let is_known = |part: &str| {
        let is_name = !part.contains('.') && (part.ends_with("cc") || part.ends_with("++"));
        is_name || ["clang", "c89", "c99", "freia"].contains(&part)
    };
    !word.starts_with('-') && name.is_some_and(|name| name.split('-').any(is_known))
}

/// The words of each command in a line, still quoted and without redirections, and what ends it.
fn simple_commands(line: &str) -> Vec<(Vec<&str>, u8)> {
    let (mut commands, mut words) = (Vec::new(), Vec::new());
    // The bytes that will close the open quotations and substitutions.
    let mut open = Vec::new();
    let (mut start, mut previous, mut is_redirected) = (0, b' ', false);
    for (at, byte) in line.bytes().chain([b';']).enumerate() {
        let is_escaped = previous == b'\\' && open.last() != Some(&b'\'');
        match (byte, open.last()) {
            _ if is_escaped => {}
            (_, Some(&closer)) if byte == closer => drop(open.pop()),
            (_, Some(b'\'')) | (b'\'', Some(b'"')) => {}
            (b'\'' | b'"' | b'`', _) => open.push(byte),
            (b'(', _) if previous == b'$' => open.push(b')'),
            (b'&', None) if previous == b'>' => {}
            (b' ' | b'\t' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>', None) => {
                let word = &line[start..at];
                is_redirected |= b"<>".contains(&byte) && word.len() <= 1;
                words.extend((!word.is_empty() && !is_redirected).then_some(word));
                is_redirected |= b"<>".contains(&byte);
                start = at + 1;
                if b";&|()".contains(&byte) {
                    commands.push((std::mem::take(&mut words), byte));
                    is_redirected = false;
                }
            }
            _ => {}
        }
        previous = if is_escaped { b'_' } else { byte };
    }
    commands
}

#[cfg(test)]
mod tests {
    #[test]
    fn compilers_are_found_among_other_commands() {
        let text = "make: Entering directory '/t'\n\
             echo \"  CC; \" a.c;LANG=C arm-none-eabi-gcc-12 -c \\\n a.c 2>&1 | tee log\n\
             make[1]: Entering directory '/t/sub dir'\n\
             (cd x && ccache cc -DA='1; 2' b.c >log); g++ -DB=\\\"é\\\" c.c\n\
             cp b.c c.cc\n\
             make[1]: *** No rule to make target '../rules.mk'.  Stop.\n\
             make[1]: Leaving directory '/t/sub dir'\n\
             base=`echo d.o | sed 's|x|y|'`; if gcc `test -f 'd.c' || echo ./`d.c; then mv d e; fi\n\
             /bin/sh ./libtool --tag=CC --mode=compile gcc $(cat flags) e.c\n\
             cargo freia cc f.c\n";
        let transcript = super::Transcript::read(text);
        let calls = transcript.calls.iter();
        let calls = calls.map(|it| format!("{}: {}", it.folder.display(), it.written.join("#")));
        let expected = [
            "/t: arm-none-eabi-gcc-12#-c#a.c",
            "/t/sub dir/x: ccache#cc#-DA='1; 2'#b.c",
            "/t/sub dir: g++#-DB=\\\"é\\\"#c.c",
            "/t: gcc#`test -f 'd.c' || echo ./`d.c",
            "/t: gcc#$(cat flags)#e.c",
            "/t: cargo#freia#cc#f.c",
        ];
        assert_eq!(Vec::from_iter(calls), expected);
        assert!(transcript.failure.unwrap().starts_with("No rule"));
    }
}
