//! Each thread's blocks of memory for a helper's frames and line buffers.

use std::cell::RefCell;

/// Only its size and alignment matter: C alone touches the bytes.
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

#[derive(Clone, Copy)]
pub(super) enum Block {
    Frames,
    Lines,
}

/// At least `bytes`, valid until this thread next asks for the same block.
pub(super) fn of_this_thread(which: Block, bytes: usize) -> Option<*mut u8> {
    thread_local! {
        static BLOCKS: [RefCell<Vec<CacheLine>>; 2] = const { [const { RefCell::new(Vec::new()) }; 2] };
    }
    let lines = bytes.div_ceil(size_of::<CacheLine>()).max(1);
    let grown = BLOCKS.try_with(|blocks| {
        let mut block = blocks[which as usize].borrow_mut();
        if block.capacity() < lines {
            // Freed first, so that growing neither copies the old block nor holds both.
            *block = Vec::new();
            block.try_reserve_exact(lines).ok()?;
        }
        Some(block.as_mut_ptr().cast())
    });
    grown.ok().flatten()
}
