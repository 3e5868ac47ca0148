//! Finds OpenCL's functions at run time, so that a program links and runs without them.

use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;
use std::{mem, ptr};

use super::{DeviceFault, Result};

/// Any OpenCL object.
pub(super) type Raw = *mut c_void;
type StatusOut = *mut i32;
type Events = *const Raw;
type Nothing = *const c_void;

/// The installable loader, a driver that is installed without one, and Apple's framework.
const LIBRARIES: [&CStr; 3] = [
    c"libOpenCL.so.1",
    c"libOpenCL.so",
    c"/System/Library/Frameworks/OpenCL.framework/OpenCL",
];

/// A helper's `dlopen` and `dlsym`. If the runtime called them, every static link would get a warning.
pub(super) type Lookup = unsafe extern "C" fn(library: *const c_char, name: *const c_char) -> Raw;

/// Prefers functions that the program has already loaded, as under Oclgrind, to those of a library.
fn find(lookup: Lookup, name: &CStr) -> Option<Raw> {
    let files = [ptr::null()].into_iter().chain(LIBRARIES.map(CStr::as_ptr));
    // SAFETY: both names are C strings, or null for the program.
    let mut symbols = files.map(|file| unsafe { lookup(file, name.as_ptr()) });
    symbols.find(|symbol| !symbol.is_null())
}

static FUNCTIONS: OnceLock<DriverFunctions> = OnceLock::new();

pub(super) fn functions(lookup: Lookup) -> Result<&'static DriverFunctions> {
    let found = DriverFunctions::load(lookup)?;
    Ok(FUNCTIONS.get_or_init(|| found))
}

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)+) => {
        #[allow(non_snake_case)]
        pub(super) struct DriverFunctions {
            $(pub $name: unsafe extern "system" fn($($parameter),*) -> $result,)+
        }

        /// The addresses of the functions, once they are found.
        #[cfg(target_os = "linux")]
        pub(super) fn addresses() -> impl Iterator<Item = usize> {
            FUNCTIONS.get().into_iter().flat_map(|api| [$(api.$name as usize),+])
        }

        impl DriverFunctions {
            fn load(lookup: Lookup) -> Result<Self> {
                let missing = |name| DeviceFault::Device(format!("no libOpenCL.so.1 with {name} was found"));
                Ok(Self {$($name: {
                    let name = CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes());
                    let symbol = name.ok().and_then(|name| find(lookup, name));
                    let symbol = symbol.ok_or_else(|| missing(stringify!($name)))?;
                    // SAFETY: OpenCL 1.2 gives the function of this name this signature.
                    unsafe { mem::transmute::<Raw, unsafe extern "system" fn($($parameter),*) -> $result>(symbol) }
                },)+})
            }
        }
    };
}

functions! {
    clGetPlatformIDs(u32, *mut Raw, *mut u32) -> i32;
    clGetDeviceIDs(Raw, u64, u32, *mut Raw, *mut u32) -> i32;
    clGetDeviceInfo(Raw, u32, usize, *mut u8, *mut usize) -> i32;
    clCreateContext(*const isize, u32, *const Raw, Nothing, Nothing, StatusOut) -> Raw;
    clCreateCommandQueue(Raw, Raw, u64, StatusOut) -> Raw;
    clCreateProgramWithSource(Raw, u32, *const *const u8, *const usize, StatusOut) -> Raw;
    clBuildProgram(Raw, u32, *const Raw, *const c_char, Nothing, Nothing) -> i32;
    clGetProgramBuildInfo(Raw, Raw, u32, usize, *mut u8, *mut usize) -> i32;
    clCreateKernel(Raw, *const c_char, StatusOut) -> Raw;
    clGetKernelWorkGroupInfo(Raw, Raw, u32, usize, *mut u8, *mut usize) -> i32;
    clSetKernelArg(Raw, u32, usize, *const c_void) -> i32;
    clCreateBuffer(Raw, u64, usize, Nothing, StatusOut) -> Raw;
    clEnqueueNDRangeKernel(Raw, Raw, u32, *const usize, *const usize, *const usize, u32, Events, *mut Raw) -> i32;
    clEnqueueMapBuffer(Raw, Raw, u32, u64, usize, usize, u32, Events, *mut Raw, StatusOut) -> *mut u8;
    clEnqueueUnmapMemObject(Raw, Raw, *mut u8, u32, Events, *mut Raw) -> i32;
    clWaitForEvents(u32, Events) -> i32;
    clReleaseEvent(Raw) -> i32;
    clReleaseMemObject(Raw) -> i32;
    clReleaseKernel(Raw) -> i32;
    clReleaseProgram(Raw) -> i32;
    clReleaseCommandQueue(Raw) -> i32;
    clReleaseContext(Raw) -> i32;
}
