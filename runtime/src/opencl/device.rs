//! The one device that a process uses: how it is chosen, and what it can do.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::driver::{ClContext, DeviceId};
use super::lifetime::{OWNER, precede_exit_handlers, setting_up};
use super::loader::Lookup;
use super::program::ProgramCell;
use super::run::RunWorkspace;
use super::{DeviceFault, Result};
use crate::environment::setting;

const VARIABLE: &str = "FREIA_OPENCL_DEVICE";

// Keys of `clGetDeviceInfo`.
const TYPE: u32 = 0x1000;
const MAX_WORK_GROUP_SIZE: u32 = 0x1004;
const MAX_WORK_ITEM_SIZES: u32 = 0x1005;
const MAX_MEM_ALLOC_SIZE: u32 = 0x1010;
const MAX_PARAMETER_SIZE: u32 = 0x1017;
const MEM_BASE_ADDR_ALIGN: u32 = 0x1019;
const LOCAL_MEM_SIZE: u32 = 0x1023;
const ENDIAN_LITTLE: u32 = 0x1026;
const AVAILABLE: u32 = 0x1027;
const COMPILER_AVAILABLE: u32 = 0x1028;
const NAME: u32 = 0x102b;
const HOST_UNIFIED_MEMORY: u32 = 0x1035;
const OPENCL_C_VERSION: u32 = 0x103d;

const CPU: u64 = 1 << 1;
const GPU: u64 = 1 << 2;
const ACCELERATOR: u64 = 1 << 3;

/// The widest vector in memory, of sixteen 16-bit pixels.
const VECTOR_BITS: u64 = 256;

/// What a device reports.
#[derive(Clone, Debug, Default)]
pub(super) struct DeviceLimits {
    pub name: String,
    pub kinds: u64,
    pub local_bytes: u64,
    pub buffer_bytes: u64,
    pub parameter_bytes: u64,
    pub group_items: u64,
    pub shares_memory: bool,
    /// Why the kernels cannot run on it.
    pub lack: Option<&'static str>,
}

impl DeviceLimits {
    fn of(device: DeviceId) -> Result<DeviceLimits> {
        let version = device.text(OPENCL_C_VERSION)?;
        let is_little_endian = device.number(ENDIAN_LITTLE)? != 0;
        let needs = [
            (device.number(AVAILABLE)? != 0, "is not available"),
            (device.number(COMPILER_AVAILABLE)? != 0, "has no compiler"),
            (version.as_str() >= "OpenCL C 1.2", "has no OpenCL C 1.2"),
            (
                is_little_endian == cfg!(target_endian = "little"),
                "has another byte order",
            ),
            (
                device.number(MEM_BASE_ADDR_ALIGN)? >= VECTOR_BITS,
                "does not align its buffers",
            ),
        ];
        Ok(DeviceLimits {
            name: device.text(NAME)?,
            kinds: device.number(TYPE)?,
            local_bytes: device.number(LOCAL_MEM_SIZE)?,
            buffer_bytes: device.number(MAX_MEM_ALLOC_SIZE)?,
            parameter_bytes: device.number(MAX_PARAMETER_SIZE)?,
            group_items: (device.number(MAX_WORK_GROUP_SIZE)?)
                .min(device.first_size(MAX_WORK_ITEM_SIZES)?),
            // OpenCL 2.0 deprecates the question.
            shares_memory: device.number(HOST_UNIFIED_MEMORY).is_ok_and(|yes| yes != 0),
            lack: needs
                .into_iter()
                .find(|(met, _)| !met)
                .map(|(_, lack)| lack),
        })
    }

    pub(super) fn is_processor(&self) -> bool {
        self.kinds & (CPU | GPU | ACCELERATOR) == CPU
    }
}

/// Chooses the first usable device among those that `wanted` names, and prefers a GPU.
fn choose(devices: &[DeviceLimits], wanted: &str) -> Result<usize> {
    let lower = wanted.to_lowercase();
    let is_named = |&at: &usize| match (lower.as_str(), lower.parse::<usize>()) {
        ("cpu", _) => devices[at].kinds & CPU != 0,
        ("gpu", _) => devices[at].kinds & GPU != 0,
        ("accelerator", _) => devices[at].kinds & ACCELERATOR != 0,
        // A longer number is part of a name, as in "Adreno 630".
        (_, Ok(number @ 0..10)) => at == number,
        _ => devices[at].name.to_lowercase().contains(&lower),
    };
    let rank = |&at: &usize| {
        (
            devices[at].lack.is_some(),
            devices[at].kinds & GPU == 0,
            devices[at].is_processor(),
        )
    };
    let describe = |(at, device): (usize, &DeviceLimits)| format!("{at} {:?}", device.name);
    Err(DeviceFault::Device(
        match (0..devices.len()).filter(is_named).min_by_key(rank) {
            Some(at) => match devices[at].lack {
                Some(lack) => format!("{:?} {lack}", devices[at].name),
                None => return Ok(at),
            },
            None if devices.is_empty() => "there is no device".to_owned(),
            None => {
                let all = Vec::from_iter(devices.iter().enumerate().map(describe)).join(", ");
                format!("no device is {wanted:?} (there are: {all})")
            }
        },
    ))
}

/// The device in use, and all that is kept for it. The fields are released in this order.
pub(super) struct OpenedDevice {
    /// The workspaces that no run is using.
    pub workspaces: Mutex<Vec<RunWorkspace>>,
    /// The program of each routine, by `ProgramSpec::key`.
    pub programs: Mutex<HashMap<usize, Arc<ProgramCell>>>,
    pub context: ClContext,
    pub limits: DeviceLimits,
}

static DEVICE: Mutex<Option<Arc<OpenedDevice>>> = Mutex::new(None);
/// The device is missing, unwanted or has failed.
static IS_OFF: AtomicBool = AtomicBool::new(false);

impl OpenedDevice {
    fn open(lookup: Lookup, wanted: &str) -> Result<OpenedDevice> {
        let answering = |id| Some((id, DeviceLimits::of(id).ok()?));
        let (ids, mut all): (Vec<_>, Vec<_>) = DeviceId::all(lookup)?
            .into_iter()
            .filter_map(answering)
            .unzip();
        let chosen = choose(&all, wanted)?;
        Ok(OpenedDevice {
            context: ids[chosen].open()?,
            limits: all.swap_remove(chosen),
            programs: Mutex::default(),
            workspaces: Mutex::default(),
        })
    }

    /// The device, unless there is none to use. The first call chooses it: by the environment, or
    /// else by `built_in`.
    pub(super) fn get(lookup: Lookup, built_in: &str) -> Option<Arc<OpenedDevice>> {
        let is_off = || IS_OFF.load(Ordering::Relaxed);
        // The driver's threads do not survive `fork`, so a child would wait for ever.
        if !is_off() && !OWNER.is_this_process() {
            report(&DeviceFault::Device(
                "the device was opened before fork".to_owned(),
            ));
        }
        if is_off() {
            return None;
        }
        let mut device = DEVICE.lock().unwrap_or_else(PoisonError::into_inner);
        if device.is_none() && !is_off() {
            let given = setting(VARIABLE);
            let wanted = if given.is_empty() { built_in } else { &given };
            if !wanted.eq_ignore_ascii_case("none") {
                let opened = setting_up(|| OpenedDevice::open(lookup, wanted));
                precede_exit_handlers();
                *device = opened.inspect_err(report).ok().map(Arc::new);
            }
            IS_OFF.fetch_or(device.is_none(), Ordering::Relaxed);
        }
        device.clone()
    }
}

/// Releases the device and all that is kept for it.
pub(super) fn close() {
    DEVICE.try_lock().map(|mut device| device.take()).ok();
}

pub(super) fn report(fault: &DeviceFault) {
    if let DeviceFault::Device(_) = fault {
        IS_OFF.store(true, Ordering::Relaxed);
    }
    fault.warn_once();
}

#[test]
fn a_device_is_chosen_by_kind_number_or_name() {
    let device = |name: &str, kinds, lack| DeviceLimits {
        name: name.to_owned(),
        kinds,
        lack,
        ..DeviceLimits::default()
    };
    let devices = [
        device("Cortex", CPU, None),
        device("Old", GPU, Some("has no OpenCL C 1.2")),
        device("Adreno 630", GPU, None),
    ];
    for (wanted, chosen) in [
        ("", 2),
        ("GPU", 2),
        ("cpu", 0),
        ("0", 0),
        ("adreno", 2),
        ("630", 2),
    ] {
        assert_eq!(choose(&devices, wanted), Ok(chosen), "{wanted}");
    }
    let refusal = |text: &str| Err(DeviceFault::Device(text.to_owned()));
    assert_eq!(
        choose(&devices, "1"),
        refusal("\"Old\" has no OpenCL C 1.2")
    );
    assert_eq!(
        choose(&devices[..1], "gpu"),
        refusal("no device is \"gpu\" (there are: 0 \"Cortex\")")
    );
    assert_eq!(choose(&[], ""), refusal("there is no device"));
}
