//! The `.sc` programs. They travel inside the helper file, where the C compiler skips them, so that
//! they go wherever helpers do.

const START: &str = "\n#if 0 /* A Sigma-C program */\n";
const END: &str = "#endif /* A Sigma-C program */\n";

pub(super) fn embed(program: &str) -> String {
    [START, program, END].concat()
}

/// The programs of a helper file, by number.
pub fn programs(helpers: &str) -> impl Iterator<Item = &str> {
    let starts = helpers.split(START).skip(1);
    starts.filter_map(|rest| Some(rest.split_once(END)?.0))
}
