//! Runs one benchmark program: `workloads NAME PHOTO.pgm WIDTH HEIGHT RUNS`.

use std::ffi::{CString, NulError, c_char, c_int};
use std::process::ExitCode;
use std::{env, ptr};

use freia as _;

type Main = unsafe extern "C" fn(c_int, *mut *mut c_char) -> c_int;

macro_rules! programs {
    ($($name:ident)*) => {
        unsafe extern "C" {$(
            #[link_name = concat!(stringify!($name), "_main")]
            fn $name(count: c_int, arguments: *mut *mut c_char) -> c_int;
        )*}
        const PROGRAMS: &[(&str, Main)] = &[$((stringify!($name), $name)),*];
    };
}

programs!(gradient plate motion toggle deblock watch spots zones);

fn main() -> Result<ExitCode, NulError> {
    let wanted = env::args().nth(1).unwrap_or_default();
    let Some((_, program)) = PROGRAMS.iter().find(|(name, _)| *name == wanted) else {
        let names = Vec::from_iter(PROGRAMS.iter().map(|(name, _)| *name)).join("|");
        eprintln!("usage: workloads {names} PHOTO.pgm WIDTH HEIGHT RUNS");
        return Ok(ExitCode::from(2));
    };
    let words = env::args().skip(1).map(CString::new);
    let words = words.collect::<Result<Vec<_>, _>>()?;
    let mut pointers = Vec::from_iter(words.iter().map(|word| word.as_ptr().cast_mut()));
    pointers.push(ptr::null_mut());
    // SAFETY: the list has the form of `argv`, outlives the call, and is only read.
    let status = unsafe { program(words.len() as c_int, pointers.as_mut_ptr()) };
    Ok(ExitCode::from(status as u8))
}
