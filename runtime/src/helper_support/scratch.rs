//! Each thread's blocks of memory for a helper's frames and line buffers.

use std::cell::RefCell;

use crate::process::{per_thread, unnoticed};

/// Only its size and alignment matter: C alone touches the bytes.
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

#[derive(Clone, Copy)]
pub(super) enum Block {
    Frames,
    Lines,
}

#[derive(Default)]
struct Blocks([RefCell<Vec<CacheLine>>; 2]);

/// At least `bytes`, valid until this thread next asks for the same block or leaves the runtime.
pub(super) fn of_this_thread(which: Block, bytes: usize) -> Option<*mut u8> {
    let lines = bytes.div_ceil(size_of::<CacheLine>()).max(1);
    per_thread::with(|Blocks(blocks)| {
        let mut block = blocks[which as usize].borrow_mut();
        if block.capacity() < lines {
            unnoticed(|| {
                // Freed first, so that growing neither copies the old block nor holds both.
                *block = Vec::new();
                block.try_reserve_exact(lines).ok()
            })?;
        }
        Some(block.as_mut_ptr().cast())
    })?
}
