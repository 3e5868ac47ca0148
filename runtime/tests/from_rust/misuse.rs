//! What a mistake in the program, a bad buffer and a bad file each lead to.

use std::fs;
use std::panic::{self, AssertUnwindSafe};

use freia::{Connexity, FrameWriter, Frames, Image, View};

fn panic_of<T>(mistake: impl FnOnce() -> T) -> String {
    let payload = panic::catch_unwind(AssertUnwindSafe(mistake))
        .err()
        .unwrap();
    *payload.downcast().unwrap()
}

#[test]
fn unlike_sizes_panic_with_both_before_anything_is_written() {
    let (mut wide, tall) = (Image::<u8>::from_pixel(4, 3, 1), Image::new(3, 4));
    for message in [
        panic_of(|| wide.add(&tall)),
        panic_of(|| wide.global_sad(&tall)),
        panic_of(|| wide.geodesic_reconstruct_dual(&tall, Connexity::Four)),
        panic_of(|| wide.copy_from(&tall)),
    ] {
        assert_eq!(message, "the images differ in size: 4x3 and 3x4");
    }
    assert_eq!(wide.global_vol(), 12);
    assert!(panic_of(|| wide.fast_correlation(&tall, u32::MAX)).contains("needs 8589934594x"));
}

#[test]
fn a_sum_that_overflows_panics_and_names_the_wide_one() {
    let (least, zeros) = (Image::from_pixel(512, 257, i16::MIN), Image::new(512, 257));
    assert_eq!(least.global_sum(), -512 * 257 * 32768);
    assert_eq!(
        [least.count_nonzero(), zeros.count_nonzero()],
        [512 * 257, 0]
    );
    assert_eq!(least.view(0, 0, 256, 256).global_vol(), i32::MIN);
    assert!(panic_of(|| least.global_vol()).contains("`global_sum`"));
    assert!(panic_of(|| least.global_sad(&zeros)).contains("`global_sum`"));
}

#[test]
fn nothing_outside_an_image_is_reached() {
    let image = Image::<u8>::new(4, 3);
    for (x, y, width, height) in [
        (0, 0, 5, 1),
        (4, 0, 1, 1),
        (1, 1, u32::MAX, 1),
        (0, 0, 1, 0),
    ] {
        assert!(panic_of(|| image.view(x, y, width, height)).contains("not inside the 4x3"));
    }
    assert!(panic_of(|| image.view(0, 0, 2, 2)[(2, 0)]).contains("outside the 2x2"));
    assert!(panic_of(|| Image::<u8>::new(0, 3)).contains("at least 1"));
    for (height, stride, cause) in [
        (2, 1, "less than the width"),
        (3, 2, "needs 6 pixels"),
        (u32::MAX, usize::MAX, "the buffer has 5"),
    ] {
        let error = View::from_raw_strided(2, height, stride, &[0_u8; 5]).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_sequence_ends_at_its_first_bad_frame_and_names_it() {
    let folder = tempfile::tempdir().unwrap();
    let pattern = folder.path().join("frame %d.pgm");
    let mut writer = FrameWriter::create(&pattern).unwrap();
    for value in 0..3 {
        writer.write(&Image::<u8>::from_pixel(2, 2, value)).unwrap();
    }
    fs::write(folder.path().join("frame 1.pgm"), "P5 2 2 255\n1").unwrap();
    let frames = Vec::from_iter(Frames::<u8>::open(&pattern).unwrap());
    let [Ok(first), Err(error)] = &frames[..] else {
        panic!("{frames:?}");
    };
    assert_eq!(*first, Image::new(2, 2));
    assert!(error.to_string().contains("frame 1.pgm: "), "{error}");

    let deep = folder.path().join("deep.png");
    Image::<i16>::new(1, 1).save(&deep).unwrap();
    let error = Image::<u8>::load(&deep).unwrap_err();
    assert!(error.to_string().contains("`Image<i16>`"), "{error}");
}
