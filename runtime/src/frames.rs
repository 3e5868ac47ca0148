//! Safe calls into `frames/channel.h`, the C that reads and writes frames for both languages.

use std::ffi::{CStr, CString, c_char, c_void};
use std::fmt::{self, Display};
use std::io::{self, Write};
use std::path::Path;
use std::ptr::{self, NonNull};

// The C calls its functions.
use freia_png as _;

use crate::support::NeutralImage;
use crate::{Image, Pixel, View, ViewMut};

/// The error is the message.
type Result<T = ()> = std::result::Result<T, String>;

type Handle = NonNull<c_void>;

/// `freia_rt_channel_report`
#[repr(C)]
struct ChannelReport {
    status: i32,
    message: *const c_char,
    name: *const c_char,
    width: u32,
    height: u32,
    pixel_bytes: u32,
    is_stream: bool,
    is_standard: bool,
}

unsafe extern "C" {
    safe fn freia_rt_channel_new(is_input: bool) -> Option<Handle>;
    fn freia_rt_channel_free(channel: Handle);
    fn freia_rt_channel_last_report(channel: Handle) -> *const ChannelReport;
    fn freia_rt_channel_set_number(channel: Handle, number: u32) -> bool;
    fn freia_rt_channel_set_pattern(
        channel: Handle,
        pattern: *const c_char,
        format: *const c_char,
    ) -> bool;
    fn freia_rt_channel_set_file(channel: Handle, path: *const c_char) -> bool;
    fn freia_rt_channel_set_start(channel: Handle, start: u32);
    fn freia_rt_channel_open_frame(channel: Handle, index: u32) -> bool;
    fn freia_rt_channel_read(channel: Handle, image: &NeutralImage) -> bool;
    fn freia_rt_channel_open_output(channel: Handle);
    fn freia_rt_channel_write(
        channel: Handle,
        index: u32,
        image: &NeutralImage,
        sample_bytes: u32,
    ) -> bool;
    safe fn freia_rt_mute_frame_warnings();
}

/// Turns warnings about frames off, for a tool that only looks at another program's files.
pub fn mute_warnings() {
    freia_rt_mute_frame_warnings();
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Input,
    Output,
}

/// Where a channel leads.
#[derive(Clone, Copy)]
pub(crate) enum ChannelPlace<'a> {
    /// As the environment or `fdescio` says.
    Number(u32),
    /// With a format, if one is stated.
    Pattern(&'a Path, Option<&'a str>),
    /// One frame, in the file that has exactly this name.
    File(&'a Path),
}

#[derive(Clone, Copy)]
pub(crate) struct FrameHeader {
    pub(crate) size: (u32, u32),
    pub(crate) pixel_bytes: usize,
}

pub(crate) struct Channel(Handle);

// SAFETY: a channel is tied to no thread.
unsafe impl Send for Channel {}
// SAFETY: what takes `&self` only reads.
unsafe impl Sync for Channel {}

fn c_string(text: &Path) -> Result<CString> {
    CString::new(text.as_os_str().as_encoded_bytes())
        .map_err(|_| format!("{}: the name holds a NUL byte", text.display()))
}

fn neutral<P: Pixel>(image: View<P>) -> NeutralImage {
    NeutralImage {
        pixels: image.as_raw().as_ptr().cast_mut().cast(),
        // The stride of a single row may be any number, and is not used.
        stride: image.stride().wrapping_mul(size_of::<P>()).cast_signed(),
        width: image.width(),
        height: image.height(),
        pixel_bytes: size_of::<P>() as u32,
        rows: ptr::null(),
        row_offset: 0,
    }
}

impl Channel {
    pub(crate) fn new(direction: Direction, place: ChannelPlace) -> Result<Self> {
        let handle = freia_rt_channel_new(direction == Direction::Input).ok_or("out of memory")?;
        let channel = Self(handle);
        // SAFETY: the channel is new, and the strings outlast the call.
        channel.check(unsafe {
            match place {
                ChannelPlace::Number(number) => freia_rt_channel_set_number(handle, number),
                ChannelPlace::File(path) => {
                    freia_rt_channel_set_file(handle, c_string(path)?.as_ptr())
                }
                ChannelPlace::Pattern(pattern, format) => {
                    let format = format.map(|it| c_string(it.as_ref())).transpose()?;
                    let format = format.as_deref().map_or(ptr::null(), CStr::as_ptr);
                    freia_rt_channel_set_pattern(handle, c_string(pattern)?.as_ptr(), format)
                }
            }
        })?;
        if direction == Direction::Output {
            // SAFETY: the channel leads somewhere.
            unsafe { freia_rt_channel_open_output(handle) };
        }
        Ok(channel)
    }

    fn report(&self) -> &ChannelReport {
        // SAFETY: the report lies in the channel, which changes only through `&mut self`.
        unsafe { &*freia_rt_channel_last_report(self.0) }
    }

    fn text(&self, field: fn(&ChannelReport) -> *const c_char) -> String {
        // SAFETY: both strings of a report last until the channel changes.
        let text = unsafe { CStr::from_ptr(field(self.report())) };
        text.to_string_lossy().into_owned()
    }

    fn check(&self, has_worked: bool) -> Result {
        (has_worked.then_some(())).ok_or_else(|| self.text(|it| it.message))
    }

    /// A message about the current file.
    pub(crate) fn blame(&self, cause: impl Display) -> String {
        format!("{}: {cause}", self.text(|it| it.name))
    }

    pub(crate) fn is_stream(&self) -> bool {
        self.report().is_stream
    }

    pub(crate) fn set_start(&mut self, start: u32) {
        // SAFETY: the channel is ours alone.
        unsafe { freia_rt_channel_set_start(self.0, start) }
    }

    /// There is none after the last, but a first must exist.
    pub(crate) fn open_frame(&mut self, index: u32) -> Result<Option<FrameHeader>> {
        // SAFETY: the channel is ours alone, and leads somewhere.
        let is_there = unsafe { freia_rt_channel_open_frame(self.0, index) };
        let report = self.report();
        self.check(report.status == 0)?;
        Ok(is_there.then_some(FrameHeader {
            size: (report.width, report.height),
            pixel_bytes: report.pixel_bytes as usize,
        }))
    }

    /// Reads the frame that is open. If that fails, the image stays as it was.
    pub(crate) fn read<P: Pixel>(&mut self, mut image: ViewMut<P>) -> Result {
        let mut target = neutral(image.as_view());
        target.pixels = image.as_raw_mut().as_mut_ptr().cast();
        // SAFETY: the channel and the pixels are ours alone, and C checks the size.
        self.check(unsafe { freia_rt_channel_read(self.0, &target) })
    }

    pub(crate) fn write<P: Pixel>(
        &mut self,
        index: u32,
        image: &Image<P, impl AsRef<[P]>>,
    ) -> Result {
        // The frame comes after all that Rust has printed, with none of that in between.
        let mut stdout = (self.report().is_standard).then(|| io::stdout().lock());
        if let Some(stdout) = &mut stdout {
            stdout.flush().map_err(|cause| self.blame(cause))?;
        }
        let image = neutral(image.as_view());
        // SAFETY: the channel is ours alone, and C only reads the pixels.
        self.check(unsafe { freia_rt_channel_write(self.0, index, &image, image.pixel_bytes) })
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        // SAFETY: nothing uses the channel after this.
        unsafe { freia_rt_channel_free(self.0) }
    }
}

impl fmt::Debug for Channel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = self.text(|it| it.name);
        f.debug_tuple("Channel").field(&name).finish()
    }
}
