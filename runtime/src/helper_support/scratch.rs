//! Each thread's block of memory for a helper's line buffers.

use std::cell::RefCell;

/// Only its size and alignment matter: C alone touches the bytes.
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// At least `bytes`, valid until this thread's next call.
pub(super) fn of_this_thread(bytes: usize) -> Option<*mut u8> {
    thread_local! {
        static BLOCK: RefCell<Vec<CacheLine>> = const { RefCell::new(Vec::new()) };
    }
    let lines = bytes.div_ceil(size_of::<CacheLine>()).max(1);
    let grown = BLOCK.try_with(|block| {
        let mut block = block.borrow_mut();
        if block.capacity() < lines {
            // Freed first, so that growing neither copies the old block nor holds both.
            *block = Vec::new();
            block.try_reserve_exact(lines).ok()?;
        }
        Some(block.as_mut_ptr().cast())
    });
    grown.ok().flatten()
}
