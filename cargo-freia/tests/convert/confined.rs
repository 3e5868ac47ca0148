//! Neither a makefile nor a compiler changes anything while it is only asked.

use std::fs;
use std::net::TcpListener;

use super::small_tree;
use crate::support::systems::System;
use crate::support::{Folder, Run};

/// Only `make -n` can tell that `fused.c` needs `STEP`, and only after it has made `flags.mk`.
const MAKEFILE: &str = "\
NOW := $(shell touch a ../beside/b \"$$BESIDE/c\"; chmod 604 ../beside/data)
include ../rules.mk flags.mk
all: fused.o
\trm -rf \"$$BESIDE/data\" main.c && $(MAKE) --no-print-directory -C sub
flags.mk:
\techo 'CFLAGS = -DSTEP=$(SIX) -fstack-usage' >$@
\t-echo spoilt >../rules.mk.old
";

fn reckless_tree() -> Folder {
    let folder = small_tree();
    folder.replace_in("tree/fused.c", "#define STEP 1", "#error no STEP");
    folder
        .write("tree/Makefile", MAKEFILE)
        .write("tree/fused.o", "newer than its source")
        .write("rules.mk", "SIX = 6\n")
        .write("rules.mk.old", "mine")
        .write("beside/data", "mine");
    folder
}

fn dry_run(folder: &Folder, system: System, line: &str) -> Run {
    let mode = || fs::metadata(folder.path("beside/data")).map(|it| it.permissions());
    let before = (folder.snapshot(""), mode().unwrap());
    let mut command = folder.freia(&["convert", "tree", "--dry-run", "--target=aipo"]);
    command.args(line.split_terminator(','));
    let run = Run::of(system.under(command.env("BESIDE", folder.path("beside"))));
    let after = (folder.snapshot(""), mode().unwrap());
    assert!(after == before, "{system:?}: {:?}", after.0.keys());
    run
}

#[test]
fn a_dry_run_learns_the_flags_and_changes_nothing() {
    let folder = reckless_tree();
    let logging = "(echo called >log; echo called >\"$BESIDE/data\") 2>/dev/null; exec cc \"$@\"";
    folder.write("tree/logging-cc", logging);
    for system in System::CONFINING {
        dry_run(&folder, system, "--cc,sh logging-cc")
            .succeeded()
            .said("1 region in 1 of 2 C files")
            .never_said("warning");
    }
}

#[test]
fn make_is_not_run_where_it_cannot_be_confined() {
    dry_run(&reckless_tree(), System::WithoutAnything, "-DSTEP=6")
        .succeeded()
        .said("`make -n` is not run")
        .said("1 region in 1 of 2 C files");
}

/// A server, as Docker's, would run `$(MAKE)` on the real files and without `-n`.
#[test]
fn make_reaches_no_server() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let port = server.local_addr().unwrap().port();
    let folder = small_tree();
    let makefile = format!("all:\n\tbash -c 'echo $(MAKE) >/dev/tcp/127.0.0.1/{port}'\n");
    folder
        .write("tree/Makefile", makefile)
        .write("beside/data", "");
    for system in System::CONFINING {
        dry_run(&folder, system, "--exclude,fused.c").succeeded();
        assert!(server.accept().is_err(), "{system:?}");
    }
    Run::of(folder.command("make").args(["-nC", "tree"])).succeeded();
    assert!(server.accept().is_ok());
}
