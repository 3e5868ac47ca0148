//! Each method gives what its C function gives, on windows of random images.

use std::collections::BTreeSet;

use fastrand::Rng;
use freia::ffi::{FREIA_OK, freia_data2d, freia_status};
use freia::{Connexity, Image, Kernel, Pixel, View};

const HEADERS: [&str; 3] = [
    include_str!("../../include/freiaAtomicOp.h"),
    include_str!("../../include/freiaComplexOp.h"),
    include_str!("../../include/freiaCommonDraw.h"),
];

type Data = *mut freia_data2d;

/// Calls the C function `PREFIX NAME`, and notes its name.
macro_rules! c {
    ($seen:ident, $prefix:literal $name:ident ($($argument:expr => $type:ty),+)) => {{
        unsafe extern "C" {
            #[link_name = concat!("freia_", $prefix, "_", stringify!($name))]
            fn function($(_: $type),+) -> freia_status;
        }
        $seen.insert(concat!("freia_", $prefix, "_", stringify!($name)));
        // SAFETY: the types are the header's, and only images lent by `as_c_mut` are written.
        assert_eq!(unsafe { function($($argument),+) }, FREIA_OK, stringify!($name));
    }};
}

#[inline(never)]
fn assert_same<P: Pixel>(rust: Image<P>, c: &Image<P>, name: &str) {
    assert_eq!(rust, *c, "{name}");
}

/// Returns the C functions that it called.
fn compare<P: Pixel>(rng: &mut Rng, pixel: fn(i16) -> P) -> BTreeSet<&'static str> {
    let (width, height) = (rng.u32(3..70), rng.u32(3..9));
    let mut noise = |_, _| pixel(rng.i16(-300..300));
    let field = Image::from_fn(width + 7, height + 5, &mut noise);
    let window = |x, y| -> View<P> { field.view(x, y, width, height) };
    let (a, b) = (window(1, 2), window(6, 3));
    let (k, high, size) = (rng.i32(-40..300), rng.i32(0..300), rng.u32(0..4));
    let connexities = [
        (Connexity::Four, 4),
        (Connexity::Six, 6),
        (Connexity::Eight, 8),
    ];
    let (connexity, number) = connexities[rng.usize(..3)];
    let rows = [[0; 3]; 3].map(|row| row.map(|_| rng.i32(0..3)));
    let (kernel, entries) = (Kernel::new(rows), rows.as_ptr().cast::<i32>());

    // C gets packed copies, so a stride that was handled wrongly shows.
    let packed = [a.to_image(), b.to_image()];
    let lent = [packed[0].as_c(), packed[1].as_c()];
    let (ca, cb) = (lent[0].as_ptr(), lent[1].as_ptr());
    let mut seen = BTreeSet::new();

    // C's output starts as a copy of `a`, for the functions that work in place.
    macro_rules! same {
        ($($prefix:literal [$($name:ident)+] $rust:tt == $c:tt;)+) => {
            $($(same!(@one $prefix $name $rust $c);)+)+
        };
        (@one $prefix:literal $name:ident $rust:tt ($($c:tt)*)) => {
            let mut out = a.to_image();
            c!(seen, $prefix $name (out.as_c_mut().as_ptr() => Data, $($c)*));
            assert_same(a.$name $rust, &out, stringify!($name));
        };
    }
    let weights = [[1, -2, 3, 0, 5], [2, 9, 1, 1, 0], [0, 4, -1, 2, 1]];
    same! {
        "aipo" [add sub mul div addsat subsat absdiff inf sup and or xor]
            (&b) == (ca => Data, cb => Data);
        "aipo" [
            add_const sub_const mul_const div_const addsat_const subsat_const absdiff_const
            inf_const sup_const and_const or_const xor_const const_sub const_subsat const_div
        ] (k) == (ca => Data, k => i32);
        "aipo" [not log2] () == (ca => Data);
        "aipo" [threshold] (k, high, size > 1) == (ca => Data, k => i32, high => i32, size > 1 => bool);
        "aipo" [replace_const] (&b, b[(1, 1)].into()) == (cb => Data, ca => Data, b[(1, 1)].into() => i32);
        "aipo" [erode_8c dilate_8c erode_6c dilate_6c median_8c]
            (kernel) == (ca => Data, entries => *const i32);
        "aipo" [convolution]
            (&weights) == (ca => Data, weights.as_ptr().cast() => *const i32, 5 => u32, 3 => u32);
        "cipo" [
            erode dilate open close gradient inner_gradient outer_gradient open_tophat close_tophat
            geodesic_reconstruct_open geodesic_reconstruct_close geodesic_reconstruct_open_tophat
            geodesic_reconstruct_close_tophat
        ] (connexity, size) == (ca => Data, number => i32, size => u32);
        "cipo" [geodesic_erode geodesic_dilate]
            (&b, connexity, size) == (ca => Data, cb => Data, number => i32, size => u32);
        "cipo" [geodesic_reconstruct_erode geodesic_reconstruct_dilate geodesic_reconstruct_dual]
            (&b, connexity) == (cb => Data, number => i32);
        "cipo" [regional_hminima regional_hmaxima]
            (k, connexity) == (ca => Data, k => i32, number => i32);
    }

    let (mut narrow, mut wide) = (Image::new(width, height), Image::new(width, height));
    c!(seen, "aipo" cast(narrow.as_c_mut().as_ptr() => Data, ca => Data));
    c!(seen, "aipo" cast(wide.as_c_mut().as_ptr() => Data, ca => Data));
    assert_eq!((a.cast::<u8>(), a.cast::<i16>()), (narrow, wide));

    let (part, mut out) = (field.view(2, 3, width - 2, height - 2), Image::new(3, 3));
    let lent_part = part.as_c();
    let cpart = lent_part.as_ptr();
    c!(seen, "aipo" fast_correlation(out.as_c_mut().as_ptr() => Data, cpart => Data, ca => Data, 1 => u32));
    assert_same(part.fast_correlation(&a, 1), &out, "fast_correlation");

    let (mut value, mut x, mut y) = (0, 0, 0);
    macro_rules! measures {
        ([$($plain:ident)+] [$($placed:ident)+]) => {
            $(c!(seen, "aipo" $plain(ca => Data, &mut value => &mut i32));
            assert_eq!(a.$plain(), value);)+
            $(c!(seen, "aipo" $placed(ca => Data, &mut value => &mut i32, &mut x => &mut u32, &mut y => &mut u32));
            assert_eq!(a.$placed(), (value, x, y));)+
        };
    }
    measures!([global_min global_max global_vol] [global_min_coord global_max_coord]);
    c!(seen, "aipo" global_sad(ca => Data, cb => Data, &mut x => &mut u32));
    assert_eq!(a.global_sad(&b), x);

    // Rust writes into a window, and must leave what is around it.
    macro_rules! writes {
        ($($prefix:literal $name:ident ($($c:tt)*) == $method:ident $rust:tt;)+) => {$(
            let (mut ours, mut out) = (field.clone(), a.to_image());
            ours.view_mut(1, 2, width, height).$method $rust;
            c!(seen, $prefix $name (out.as_c_mut().as_ptr() => Data, $($c)*));
            assert_same(pasted(&field, &out), &ours, stringify!($name));
        )+};
    }
    let ([x1, y1, x2, y2], ink) = ([0; 4].map(|_| rng.i32(-5..20)), pixel(k as i16));
    let (from, to, colour) = ((x1, y1), (x2, y2), ink.into());
    writes! {
        "aipo" copy(cb => Data) == copy_from(&b);
        "aipo" set_constant(colour => i32) == fill(ink);
        "common" draw_line(x1 => i32, y1 => i32, x2 => i32, y2 => i32, colour => i32) == draw_line(from, to, ink);
        "common" draw_rect(x1 => i32, y1 => i32, x2 => i32, y2 => i32, colour => i32) == draw_rect(from, to, ink);
        "common" draw_filled_rect(x1 => i32, y1 => i32, x2 => i32, y2 => i32, colour => i32)
            == draw_filled_rect(from, to, ink);
        "common" draw_circle(x1 => i32, y1 => i32, x2 => i32, colour => i32) == draw_circle(from, x2, ink);
        "common" draw_disc(x1 => i32, y1 => i32, x2 => i32, colour => i32) == draw_disc(from, x2, ink);
    }
    seen
}

/// `field` with `window` at (1, 2).
#[inline(never)]
fn pasted<P: Pixel>(field: &Image<P>, window: &Image<P>) -> Image<P> {
    let mut whole = field.clone();
    for (x, y, value) in window.enumerate_pixels() {
        whole[(x + 1, y + 2)] = value;
    }
    whole
}

#[test]
fn every_operation_of_the_headers_has_a_method_with_its_results() {
    let mut seen = BTreeSet::new();
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        seen.extend(compare(&mut rng, |value| value as u8));
        seen.extend(compare(&mut rng, |value| value));
    }
    let lines = HEADERS.iter().flat_map(|header| header.lines());
    let declared = lines.filter_map(|line| line.strip_prefix("freia_status ")?.split('(').next());
    let missing = Vec::from_iter(declared.filter(|name| !seen.contains(name)));
    // These are other names for two atomic operations.
    assert_eq!(
        missing,
        ["freia_cipo_global_sad", "freia_cipo_fast_correlation"]
    );
}
