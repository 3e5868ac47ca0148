// What each random program starts with.

#![allow(unused, unsafe_code)]

use std::mem;

use opencv::core::*;
use opencv::{Result, imgproc as ip};

use crate::{Kept, note, share, show, show_shared};

/// It looks at an image when it ends.
struct Watcher(Mat);

impl Drop for Watcher {
    fn drop(&mut self) {
        note(show(&self.0));
    }
}
