//! The heap of the C code where there is no `malloc`: the program's global allocator.

use alloc::alloc::{Layout, alloc, dealloc};
use core::ptr;

/// A block follows its size, and is aligned as `malloc` would have it.
const HEADER: usize = 2 * size_of::<usize>();

fn layout(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes.checked_add(HEADER)?, HEADER).ok()
}

#[unsafe(no_mangle)]
extern "C" fn freia_rt_allocate(bytes: usize) -> *mut u8 {
    // SAFETY: the layout is not empty.
    let start = layout(bytes).map_or(ptr::null_mut(), |layout| unsafe { alloc(layout) });
    if start.is_null() {
        return start;
    }
    // SAFETY: the header is there, and aligned.
    unsafe {
        start.cast::<usize>().write(bytes);
        start.add(HEADER)
    }
}

/// # Safety
/// `block` is null, or from `freia_rt_allocate` and not used again.
#[unsafe(no_mangle)]
unsafe extern "C" fn freia_rt_free(block: *mut u8) {
    if !block.is_null() {
        // SAFETY: the header holds the size from which the block's layout was made.
        unsafe {
            let start = block.sub(HEADER);
            dealloc(
                start,
                layout(start.cast::<usize>().read()).unwrap_unchecked(),
            );
        }
    }
}
