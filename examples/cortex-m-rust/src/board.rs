//! Start-up, output and a heap. A real project has these from crates such as `cortex-m-rt` and
//! `embedded-alloc`.

use core::alloc::{GlobalAlloc, Layout};
use core::arch::asm;
use core::fmt::{self, Write};
use core::panic::PanicInfo;
use core::ptr;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The address of a symbol of the linker script.
macro_rules! address {
    ($name:ident) => {{
        unsafe extern "C" {
            static mut $name: u8;
        }
        &raw mut $name
    }};
}

const WRITE_BYTE: usize = 3;
const EXIT: usize = 0x18;
const SUCCESS: usize = 0x20026;
const FAILURE: usize = 0x20023;

fn ask_debugger(operation: usize, argument: usize) {
    // SAFETY: these operations write no memory.
    unsafe { asm!("bkpt 0xab", inout("r0") operation => _, in("r1") argument) };
}

pub struct Debugger;

impl Write for Debugger {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.as_bytes() {
            ask_debugger(WRITE_BYTE, ptr::from_ref(byte).expose_provenance());
        }
        Ok(())
    }
}

/// It starts afresh whenever all is free, as it is between frames. Interrupts must not use it.
struct Heap {
    taken: AtomicUsize,
    in_use: AtomicUsize,
    peak: AtomicUsize,
}

#[global_allocator]
static HEAP: Heap = Heap {
    taken: AtomicUsize::new(0),
    in_use: AtomicUsize::new(0),
    peak: AtomicUsize::new(0),
};

// SAFETY: blocks are aligned and apart, and none is given again while any is in use.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let first = address!(heap_start);
        let start = (first.addr() + self.taken.load(Relaxed)).next_multiple_of(layout.align());
        if start.saturating_add(layout.size()) > address!(stack_start).addr() {
            return ptr::null_mut();
        }
        self.taken
            .store(start + layout.size() - first.addr(), Relaxed);
        let in_use = self.in_use.load(Relaxed) + layout.size();
        self.in_use.store(in_use, Relaxed);
        self.peak.store(in_use.max(heap_peak()), Relaxed);
        ptr::with_exposed_provenance_mut(start)
    }

    unsafe fn dealloc(&self, _: *mut u8, layout: Layout) {
        let in_use = self.in_use.load(Relaxed) - layout.size();
        self.in_use.store(in_use, Relaxed);
        if in_use == 0 {
            self.taken.store(0, Relaxed);
        }
    }
}

/// The most bytes of the heap that have been in use at once.
pub fn heap_peak() -> usize {
    HEAP.peak.load(Relaxed)
}

const UNTOUCHED: u8 = 0x5a;

/// The same for the stack.
pub fn stack_peak() -> usize {
    let stack = address!(stack_start).addr()..address!(stack_end).addr();
    // SAFETY: the address is in the RAM.
    let read = |at| unsafe { ptr::with_exposed_provenance::<u8>(at).read_volatile() };
    stack.skip_while(|&at| read(at) == UNTOUCHED).count()
}

extern "C" fn fail() {
    ask_debugger(EXIT, FAILURE);
}

#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    _ = writeln!(Debugger, "{info}");
    loop {
        fail();
    }
}

#[unsafe(no_mangle)]
extern "C" fn reset() {
    let (data, zeros, stack) = (
        address!(data_start),
        address!(data_end),
        address!(stack_start),
    );
    // SAFETY: the linker script gives these ranges, and nothing has used them yet.
    unsafe {
        data.copy_from(address!(data_in_flash), zeros.addr() - data.addr());
        zeros.write_bytes(0, address!(heap_start).addr() - zeros.addr());
        stack.write_bytes(UNTOUCHED, address!(stack_end).addr() - stack.addr() - 512);
    }
    crate::run().expect("the debugger takes all text");
    ask_debugger(EXIT, SUCCESS);
}

#[used]
#[unsafe(link_section = ".vectors")]
static VECTORS: [extern "C" fn(); 3] = [reset, fail, fail];
