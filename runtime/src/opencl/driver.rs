//! OpenCL's objects, as values that are released when dropped. Every status is checked.

use std::cell::RefCell;
use std::ffi::CString;
use std::ptr::{self, null, null_mut};
use std::slice;

use super::loader::{self, DriverFunctions, Lookup, Raw};
use super::{DeviceFault, Result};

fn check(function: &str, status: i32) -> Result {
    let meaning = match status {
        0 => return Ok(()),
        -2 => " (the device is not available)",
        -4 => " (out of device memory)",
        -5 => " (out of resources)",
        -6 => " (out of host memory)",
        -14 => " (a command failed on the device)",
        _ => "",
    };
    Err(DeviceFault::Device(format!(
        "{function} failed with status {status}{meaning}"
    )))
}

/// Calls a function that returns its status, or with `=>` one that takes a place for it last.
macro_rules! call {
    ($api:expr, $name:ident($($argument:expr),*)) => {
        // SAFETY: each object is held by a value of this module, and each pointer is null where
        // OpenCL allows that, or leads to as much as the count beside it says.
        check(stringify!($name), unsafe { ($api.$name)($($argument),*) })
    };
    ($api:expr => $name:ident($($argument:expr),*)) => {{
        let mut status = 0;
        // SAFETY: as above.
        let made = unsafe { ($api.$name)($($argument,)* &mut status) };
        check(stringify!($name), status).map(|()| made)
    }};
}

/// Asks for the size of an answer, and then for the answer.
fn answer(ask: impl Fn(usize, *mut u8, *mut usize) -> Result) -> Result<Vec<u8>> {
    let mut size = 0;
    ask(0, null_mut(), &mut size)?;
    let mut bytes = vec![0; size];
    ask(size, bytes.as_mut_ptr(), null_mut())?;
    Ok(bytes)
}

fn list(ask: impl Fn(u32, *mut Raw, *mut u32) -> Result) -> Vec<Raw> {
    let mut count = 0;
    let mut all = vec![null_mut(); ask(0, null_mut(), &mut count).map_or(0, |()| count as usize)];
    ask(count, all.as_mut_ptr(), null_mut()).map_or(vec![], |()| all)
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes)
        .trim_matches(['\0', ' ', '\n'])
        .to_owned()
}

fn number(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_ne_bytes([a, b, c, d]).into(),
        _ => bytes.try_into().map_or(0, u64::from_ne_bytes),
    }
}

struct ClObject {
    raw: Raw,
    release: unsafe extern "system" fn(Raw) -> i32,
}

// SAFETY: OpenCL's functions are thread-safe, but for setting a kernel's arguments, which takes `&mut`.
unsafe impl Send for ClObject {}
// SAFETY: as for `Send`.
unsafe impl Sync for ClObject {}

impl Drop for ClObject {
    fn drop(&mut self) {
        // SAFETY: this value holds one reference. Commands in flight hold their own.
        unsafe { (self.release)(self.raw) };
    }
}

#[derive(Clone, Copy)]
pub(super) struct DeviceId {
    api: &'static DriverFunctions,
    platform: Raw,
    raw: Raw,
}

// SAFETY: both handles are valid on every thread until the process ends.
unsafe impl Send for DeviceId {}
// SAFETY: as for `Send`.
unsafe impl Sync for DeviceId {}

impl DeviceId {
    /// The devices of every platform that answers.
    pub(super) fn all(lookup: Lookup) -> Result<Vec<DeviceId>> {
        const ANY_TYPE: u64 = 0xffff_ffff;
        let api = loader::functions(lookup)?;
        let platforms = list(|room, all, count| call!(api, clGetPlatformIDs(room, all, count)));
        let devices = |platform| {
            let all = list(|room, all, count| {
                call!(api, clGetDeviceIDs(platform, ANY_TYPE, room, all, count))
            });
            all.into_iter()
                .map(move |raw| DeviceId { api, platform, raw })
        };
        Ok(platforms.into_iter().flat_map(devices).collect())
    }

    fn info(self, key: u32) -> Result<Vec<u8>> {
        answer(|room, to, size| call!(self.api, clGetDeviceInfo(self.raw, key, room, to, size)))
    }

    pub(super) fn text(self, key: u32) -> Result<String> {
        Ok(text(&self.info(key)?))
    }

    pub(super) fn number(self, key: u32) -> Result<u64> {
        Ok(number(&self.info(key)?))
    }

    /// The first of an array of sizes.
    pub(super) fn first_size(self, key: u32) -> Result<u64> {
        Ok(self
            .info(key)?
            .chunks(size_of::<usize>())
            .next()
            .map_or(0, number))
    }

    pub(super) fn open(self) -> Result<ClContext> {
        const PLATFORM: isize = 0x1084;
        let properties = [PLATFORM, self.platform.expose_provenance() as isize, 0];
        let raw =
            call!(self.api => clCreateContext(properties.as_ptr(), 1, &self.raw, null(), null()))?;
        let object = ClObject {
            raw,
            release: self.api.clReleaseContext,
        };
        Ok(ClContext {
            device: self,
            object,
        })
    }
}

pub(super) struct ClContext {
    device: DeviceId,
    object: ClObject,
}

pub(super) struct ClProgram(ClObject);

pub(super) struct ClKernel {
    object: ClObject,
    pub most_items: u64,
    pub local_bytes: u64,
}

pub(super) struct ClBuffer {
    object: ClObject,
    pub bytes: usize,
}

impl ClContext {
    pub(super) fn queue(&self) -> Result<ClQueue> {
        let api = self.device.api;
        let raw = call!(api => clCreateCommandQueue(self.object.raw, self.device.raw, 0))?;
        let object = ClObject {
            raw,
            release: api.clReleaseCommandQueue,
        };
        Ok(ClQueue {
            api,
            object,
            pending: RefCell::default(),
        })
    }

    /// If `shared`, the buffer is in memory that the host maps without a copy.
    pub(super) fn buffer(&self, bytes: usize, shared: bool) -> Result<ClBuffer> {
        const READ_WRITE: u64 = 1;
        const ALLOC_HOST_PTR: u64 = 1 << 4;
        let (api, flags) = (
            self.device.api,
            READ_WRITE | if shared { ALLOC_HOST_PTR } else { 0 },
        );
        let raw = call!(api => clCreateBuffer(self.object.raw, flags, bytes, null()))?;
        let object = ClObject {
            raw,
            release: api.clReleaseMemObject,
        };
        Ok(ClBuffer { object, bytes })
    }

    pub(super) fn build(&self, source: &str) -> Result<ClProgram> {
        const BUILD_LOG: u32 = 0x1183;
        let (api, device) = (self.device.api, self.device.raw);
        let raw = call!(api => clCreateProgramWithSource(self.object.raw, 1, &source.as_ptr(), &source.len()))?;
        let program = ClProgram(ClObject {
            raw,
            release: api.clReleaseProgram,
        });
        // Without `-w`, some drivers count their warnings on the program's standard error.
        let options = c"-cl-std=CL1.2 -w".as_ptr();
        let Err(DeviceFault::Device(cause)) = call!(
            api,
            clBuildProgram(raw, 1, &device, options, null(), null())
        ) else {
            return Ok(program);
        };
        let log = answer(|room, to, size| {
            call!(
                api,
                clGetProgramBuildInfo(raw, device, BUILD_LOG, room, to, size)
            )
        });
        let log = text(&log.unwrap_or_default());
        let error = log.lines().find(|line| line.contains("error"));
        Err(DeviceFault::Unfit(format!(
            "{cause} ({})",
            error.unwrap_or("no error in its log")
        )))
    }

    pub(super) fn kernel(&self, program: &ClProgram, name: &str) -> Result<ClKernel> {
        const WORK_GROUP_SIZE: u32 = 0x11b0;
        const LOCAL_MEM_SIZE: u32 = 0x11b2;
        let (api, device, name) = (
            self.device.api,
            self.device.raw,
            CString::new(name).unwrap_or_default(),
        );
        let raw = call!(api => clCreateKernel(program.0.raw, name.as_ptr()))?;
        let object = ClObject {
            raw,
            release: api.clReleaseKernel,
        };
        let info = |key| {
            answer(|room, to, size| {
                call!(
                    api,
                    clGetKernelWorkGroupInfo(raw, device, key, room, to, size)
                )
            })
        };
        Ok(ClKernel {
            object,
            most_items: number(&info(WORK_GROUP_SIZE)?),
            local_bytes: number(&info(LOCAL_MEM_SIZE)?),
        })
    }
}

pub(super) enum KernelArgument<'a> {
    Buffer(&'a ClBuffer),
    Int(i32),
}

/// Runs its commands in order.
pub(super) struct ClQueue {
    api: &'static DriverFunctions,
    object: ClObject,
    /// The events of commands that are not known to have succeeded.
    pending: RefCell<Vec<ClObject>>,
}

impl ClQueue {
    fn enqueue(&self, command: impl FnOnce(*mut Raw) -> Result) -> Result {
        /// Bounds the memory that a long loop of launches takes.
        const MOST_PENDING: usize = 256;
        let mut raw = null_mut();
        command(&mut raw)?;
        let release = self.api.clReleaseEvent;
        self.pending.borrow_mut().push(ClObject { raw, release });
        if self.pending.borrow().len() < MOST_PENDING {
            Ok(())
        } else {
            self.wait()
        }
    }

    /// Fails if any command has, which `clFinish` would not tell.
    pub(super) fn wait(&self) -> Result {
        let pending = self.pending.take();
        let events = Vec::from_iter(pending.iter().map(|event| event.raw));
        if events.is_empty() {
            return Ok(());
        }
        call!(
            self.api,
            clWaitForEvents(events.len() as u32, events.as_ptr())
        )
    }

    /// Launches columns and rows of work-groups, of `items` each.
    pub(super) fn launch<'a>(
        &self,
        kernel: &mut ClKernel,
        arguments: impl Iterator<Item = KernelArgument<'a>>,
        [columns, rows]: [usize; 2],
        items: usize,
    ) -> Result {
        let (queue, kernel) = (self.object.raw, kernel.object.raw);
        for (at, argument) in (0..).zip(arguments) {
            let (size, value) = match &argument {
                KernelArgument::Buffer(buffer) => {
                    (size_of::<Raw>(), ptr::from_ref(&buffer.object.raw).cast())
                }
                KernelArgument::Int(value) => (size_of::<i32>(), ptr::from_ref(value).cast()),
            };
            call!(self.api, clSetKernelArg(kernel, at, size, value))?;
        }
        let (all, group) = ([columns * items, rows], [items, 1]);
        self.enqueue(|event| {
            call!(
                self.api,
                clEnqueueNDRangeKernel(
                    queue,
                    kernel,
                    2,
                    null(),
                    all.as_ptr(),
                    group.as_ptr(),
                    0,
                    null(),
                    event
                )
            )
        })
    }

    /// The first `bytes` of a buffer, once all commands have succeeded: to read, or else to replace.
    pub(super) fn map<'a>(
        &'a self,
        buffer: &'a ClBuffer,
        bytes: usize,
        reads: bool,
    ) -> Result<MappedBuffer<'a>> {
        const READ: u64 = 1;
        const WRITE_INVALIDATE_REGION: u64 = 1 << 2;
        let (queue, raw) = (self.object.raw, buffer.object.raw);
        let flags = if reads { READ } else { WRITE_INVALIDATE_REGION };
        let start = call!(self.api => clEnqueueMapBuffer(queue, raw, 1, flags, 0, bytes, 0, null(), null_mut()))?;
        let mapped = MappedBuffer {
            queue: self,
            buffer,
            start,
            bytes,
        };
        self.wait().map(|()| mapped)
    }
}

/// If it is dropped without [`MappedBuffer::unmap`], its buffer must not be used again.
pub(super) struct MappedBuffer<'a> {
    queue: &'a ClQueue,
    buffer: &'a ClBuffer,
    start: *mut u8,
    bytes: usize,
}

impl MappedBuffer<'_> {
    pub(super) fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the driver has mapped that many bytes, and no command runs while they are held.
        unsafe { slice::from_raw_parts_mut(self.start, self.bytes) }
    }

    pub(super) fn unmap(self) -> Result {
        let (queue, buffer) = (self.queue.object.raw, self.buffer.object.raw);
        self.queue.enqueue(|event| {
            call!(
                self.queue.api,
                clEnqueueUnmapMemObject(queue, buffer, self.start, 0, null(), event)
            )
        })
    }
}
