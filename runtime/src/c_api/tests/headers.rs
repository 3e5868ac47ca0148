//! Has bindgen translate the headers, and rustc compare the result with our own types.

use std::any::{type_name, type_name_of_val};
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs;
use std::mem::offset_of;
use std::process::Command;

use crate::c_api::types::{Data2d, DataIo, Status};
use crate::error::Error;
use crate::ops::{self, Binary, DrawnShape, Extreme, Extremum};
use crate::simulator::calls::*;
use crate::simulator::kalray::{KERNELS, MPPA_KERNELS};
use crate::simulator::mppa::{self, calls::*};
use crate::simulator::parameters::PARAMETERS;
use crate::simulator::sigmac::{calls::*, graph::KINDS};
use crate::simulator::spoc::{alu::ALU, types as spoc};
use crate::simulator::terapix::{microcode::ENTRIES, types as terapix};
use crate::stats;
use crate::support::{NeutralImage, ffi::*};

/// Each symbol's name, and its type as rustc infers it from our definition.
fn definitions() -> Vec<(&'static str, &'static str)> {
    macro_rules! by_arity {
        ($($parameters:tt: [$($name:ident)+])+) => {
            vec![$($((stringify!($name), by_arity!(@type $name $parameters)),)+)+]
        };
        (@type $name:ident ($($parameter:ty),*)) => {
            type_name_of_val(&($name as unsafe extern "C" fn($($parameter),*) -> _))
        };
    }
    let mut all = by_arity! {
        (): [
            freia_rt_begin_unnoticed freia_rt_hold_slots freia_rt_release_slots freia_mg_end_work
            freia_rt_mppa_slots freia_rt_enter freia_rt_sim_enter freia_scratch_peak
            freia_rt_begin_warm_up
        ]
        (_): [
            freia_rt_end_unnoticed freia_cg_write_microcode freia_cg_write_dynamic_param
            freia_cg_read_reduction_results freia_mg_write_microcode freia_mg_write_dynamic_param
            freia_mg_work se2scal freia_rt_leave freia_rt_sim_leave freia_set_threads
            freia_read_counter
        ]
        (_, _): [
            freia_sim_set freia_rt_terapix_process mppa_compute freia_sigmac_load freia_rt_count
            freia_set_scratch freia_rt_end_warm_up
        ]
        (_, _, _): [spoc_init_pipe]
        (_, _, _, _, _): [freia_cg_template_process_2i_2o freia_rt_sigmac_launch]
    };
    all.extend([
        ("terapix_ucode_array", type_name::<[u8; 4]>()),
        ("freia_morpho_kernel_4c", type_name::<[i32; 9]>()),
        ("freia_morpho_kernel_6c", type_name::<[i32; 9]>()),
        ("freia_morpho_kernel_8c", type_name::<[i32; 9]>()),
    ]);
    all
}

struct Struct {
    c_type: &'static str,
    ours: &'static str,
    /// Rust items that compile only if the C struct has our size, offsets and field types.
    checks: String,
}

/// A field is written `c_name: our_name`, or once where the two are the same.
macro_rules! layouts {
    ($($c_type:ident = $ours:ty { $($c_field:ident $(: $field:ident)?),+ })+) => {
        vec![$({
            let c_type = stringify!($c_type);
            let mut checks = format!("const _: [(); {}] = [(); size_of::<{c_type}>()];\n", size_of::<$ours>());
            $(
                let (field, (offset, field_type)) = (stringify!($c_field), layouts!(@field $ours, $($field)? $c_field));
                checks += &format!("const _: [(); {offset}] = [(); core::mem::offset_of!({c_type}, {field})];\n");
                checks += &format!("const _: fn({c_type}) -> {field_type} = |c| c.{field};\n");
            )+
            Struct { c_type, ours: type_name::<$ours>(), checks }
        }),+]
    };
    (@field $ours:ty, $field:ident $($c_field:ident)?) => {
        (offset_of!($ours, $field), result_type(|ours: $ours| ours.$field))
    };
}

fn result_type<A, T>(_: fn(A) -> T) -> &'static str {
    type_name::<T>()
}

fn structs() -> Vec<Struct> {
    layouts! {
        freia_data2d = Data2d {
            raw, row, bpp, width, height, xStartWa: x_start_wa, yStartWa: y_start_wa,
            widthWa: width_wa, heightWa: height_wa, originalWidth: original_width, clId: cl_id,
            mppa_ptr
        }
        freia_dataio = DataIo {
            frameindex, framewidth, frameheight, framebpp, framecount, vidchan, isinput, extend
        }
        freia_rt_image = NeutralImage { pixels, stride, width, height, pixel_bytes, rows, row_offset }
        freia_rt_thread_state = ThreadState { error, cancellation }
        lib_extremum = Extremum { value, x, y }
        freia_rt_slot = ThreadSlot { value, destroy, bytes }
        freia_microcode = Payload { raw, size }
        mppa_cc_com_t = CTransfer { io_pos, cc_pos }
        mppa_cc_opr_t = CExecution { kernel, pos, scalars, red_dst }
        mppa_cc_instr_t = CCommand { kind, com, opr }
        mppa_cc_cmd_t = CCommandList { instrs }
        sigmac_step = CStep { kernel, in_: operands, scalars }
        sigmac_agent = CAgent { kind, step_count, steps }
        sigmac_connection = Connection { from, output, to, input, rows }
        sigmac_subgraph = CSubgraph { agent_count, connection_count, agents, connections }
        spoc_poc_instr = spoc::PocInstr { op, grid }
        spoc_unit_instr = spoc::UnitInstr { op }
        spoc_instr = spoc::Instr { poc, alu, mux, th }
        spoc_poc_param = spoc::PocParam { kernel }
        spoc_alu_param = spoc::AluParam { constant }
        spoc_th_param = spoc::ThParam { boundmin, boundmax }
        spoc_param = spoc::Param { poc, alu, th }
        spoc_measure = spoc::StageMeasure {
            minimum, maximum, volume, min_coord_x, min_coord_y, max_coord_x, max_coord_y
        }
        spoc_reduction = spoc::Measures { measure }
        terapix_mcu_macrocode = terapix::Macrocode {
            xmin1, ymin1, xmin2, ymin2, xmin3, ymin3, iter1, iter2, iter3, iter4,
            addrStart: addr_start
        }
        terapix_gram = terapix::Gram { xoffset, yoffset, width, height, params }
        terapix_tile_info = terapix::CellAddress { x, y }
        terapix_mcu_instr = terapix::McuInstr {
            borderTop: border_top, borderBottom: border_bottom, borderLeft: border_left,
            borderRight: border_right, imagelet_width, imagelet_height, nbin, in0, in1, nbout,
            out0, out1, nbinstr, instr0, instr1
        }
        terapix_reduction = terapix::ReductionRequest {
            xres, yres, width, height, macroid, imgwidth, imgheight, subimgwidth, subimgheight,
            result
        }
    }
}

/// The constants that the simulators decode, with the values that they expect.
fn simulator_constants() -> Vec<(String, usize)> {
    macro_rules! spoc_constants {
        ($($name:ident)+) => {
            vec![$((format!("SPOC_{}", stringify!($name)), spoc::$name as usize)),+]
        };
    }
    let mut all = spoc_constants! {
        MAX_DEPTH POC_NOP POC_ERODE POC_DILATE POC_CONV POC_8_CONNEX POC_6_CONNEX TH_NOP
        TH_BINARIZE TH_NO_BINARIZE MUX_IN0 MUX_IN1
    };
    all.extend(ALU.iter().map(|row| format!("SPOC_ALU_{}", row.0)).zip(0..));
    all.extend((ENTRIES.iter().map(|row| format!("TERAPIX_UCODE_{}", row.0))).zip(0..));
    let machine = |at| if at < MPPA_KERNELS { "MPPA" } else { "SIGMAC" };
    let kernels = KERNELS.iter().enumerate();
    all.extend(kernels.map(|(at, row)| (format!("{}_KERNEL_{}", machine(at), row.0), at)));
    all.extend(KINDS.iter().map(|row| format!("SIGMAC_{}", row.0)).zip(0..));
    all.extend([
        ("MPPA_CMD_GET_IO_TILE".into(), GET_IO_TILE as usize),
        ("MPPA_CMD_PUT_IO_TILE".into(), PUT_IO_TILE as usize),
        ("MPPA_CMD_EXECUTE_KERNEL".into(), EXECUTE_KERNEL as usize),
        ("MPPA_MAX_SLOTS".into(), mppa::MAX_SLOTS as usize),
    ]);
    all.extend((PARAMETERS.iter().map(|row| format!("FREIA_SIM_{}", row.0))).zip(0..));
    all
}

fn support_constants() -> Vec<(String, usize)> {
    let all = [
        ("RT_SLOT_LIBRARY", 0),
        ("LIB_XOR", Binary::Xor as i32),
        ("LIB_CONST_SUB", ops::ffi::LIB_CONST_SUB),
        ("LIB_LOG2", ops::ffi::LIB_LOG2),
        ("LIB_GREATEST", Extreme::Greatest as i32),
        ("LIB_MEDIAN", ops::ffi::LIB_MEDIAN),
        ("LIB_DISTANCE", ops::ffi::LIB_DISTANCE),
        ("LIB_DISC", DrawnShape::Disc as i32),
        ("FREIA_RT_LIBRARY_OPS", stats::LIBRARY_OPS.0),
        ("FREIA_RT_GUARD_FAILURES", stats::GUARD_FAILURES.0),
        ("FREIA_RT_DEVICE_PASSES", stats::DEVICE_PASSES.0),
        ("FREIA_RT_DEVICE_TRANSFERS", stats::DEVICE_TRANSFERS.0),
        ("FREIA_RT_DEVICE_CYCLES", stats::DEVICE_CYCLES.0),
    ];
    Vec::from(all.map(|(name, value)| (name.to_owned(), value as usize)))
}

fn bindings() -> String {
    let headers = [
        "freia",
        "freia_helper",
        "../library/library",
        "freia_simulator",
        "freiaCoarseGrain",
        "freia_sigmac",
        "spoc",
        "terapix_ucode",
    ];
    bindgen::builder()
        .headers(headers.map(|name| format!("{}/include/{name}.h", env!("CARGO_MANIFEST_DIR"))))
        .clang_arg("-DFREIA_CONST=const")
        .allowlist_item("(freia|spoc|terapix|FREIA|SPOC|TERAPIX)_.*")
        .allowlist_item("(mppa|sigmac|MPPA|SIGMAC)_.*|se2scal")
        .allowlist_item("RT_SLOT_LIBRARY")
        .allowlist_item("LIB_.*|lib_extremum")
        // Rust neither defines nor calls these, or the C compiler has checked them.
        .blocklist_item(
            "freia_(aipo|cipo|common|debug|lib)_.*|freia_(initialize|shutdown|register.*)",
        )
        .blocklist_function("freia_rt_(isa|reconstruct.*|.*_default_floats)")
        .blocklist_function("freia_rt_(count_run|count_guard_failure|scratch|lines.*|push|pop)")
        .blocklist_function("freia_(warm_up|rt_nanoseconds|rt_set_.*)")
        .blocklist_function("freia_rt_(threads|parallel|print_error|cl_.*|.*_recorders)")
        .prepend_enum_name(false)
        .formatter(bindgen::Formatter::None)
        .generate()
        .expect("bindgen reads the headers")
        .to_string()
}

#[test]
fn the_headers_and_the_rust_side_agree() {
    let mut source = bindings();
    let words: Vec<_> = source
        .split_whitespace()
        .filter(|&word| word != "mut")
        .collect();
    let declarations = words
        .windows(3)
        .filter(|words| matches!(words, ["pub", "fn" | "static", _]));
    let declared: BTreeSet<_> = declarations.map(|words| words[2]).collect();
    let listed: BTreeSet<_> = definitions().iter().map(|(name, _)| *name).collect();
    let unmatched: Vec<_> = declared.symmetric_difference(&listed).collect();
    assert!(
        unmatched.is_empty(),
        "in only one of the headers and `definitions`: {unmatched:?}"
    );

    for (name, ours) in definitions() {
        source += &format!("\nconst _: unsafe fn() -> {ours} = || unsafe {{ {name} }};");
    }
    let mut structs = structs();
    source.extend(structs.iter().map(|it| it.checks.as_str()));
    for (name, value) in [simulator_constants(), support_constants()].concat() {
        source += &format!("const _: () = assert!({name} as usize == {value});\n");
    }
    for (name, error) in [
        ("FREIA_INVALID_PARAM", Error::InvalidParam),
        ("FREIA_SIZE_ERROR", Error::Size),
        ("FREIA_NULL_PARAM", Error::NullParam),
        ("FREIA_UNDEF_ERROR", Error::Undefined),
        ("FREIA_POOL_EXHAUSTED", Error::OutOfMemory),
    ] {
        source += &format!("const _: () = assert!({name} == {});\n", error as Status);
    }
    // One of our names may start another.
    structs.sort_by_key(|it| Reverse(it.ours.len()));
    let source = (structs.iter()).fold(source, |source, it| source.replace(it.ours, it.c_type));

    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("agreement.rs"), source).unwrap();
    let rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args([
            "--edition=2024",
            "--crate-type=lib",
            "--emit=metadata",
            "-Awarnings",
            "--out-dir",
        ])
        .args([dir.path(), &dir.path().join("agreement.rs")])
        .output()
        .expect("rustc runs");
    assert!(
        rustc.status.success(),
        "{}",
        String::from_utf8_lossy(&rustc.stderr)
    );
}
