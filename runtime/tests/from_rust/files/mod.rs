//! The parsers, on files as people save them and on damaged ones.

mod patterns;
mod pgm;
mod png;

use std::io::Write;

use fastrand::Rng;
use freia::Image;

/// The image in a file, or the cause that follows the file's name in the error.
fn load(contents: &[u8]) -> Result<Image<i16>, String> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(contents).unwrap();
    Image::load(file.path()).map_err(|error| {
        let name = format!("{}: ", file.path().display());
        error.to_string().strip_prefix(&name).unwrap().to_owned()
    })
}

/// White space and comments, in any of the ways that editors leave them.
fn gap(rng: &mut Rng) -> String {
    let pieces = [
        " ",
        "\t",
        "\n",
        "\r\n",
        "\r",
        "\x0c",
        "# 12 {é}\n",
        " #\r\n",
    ];
    (0..rng.u32(1..4))
        .map(|_| rng.choice(pieces).unwrap())
        .collect()
}
