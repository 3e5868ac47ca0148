//! Rewrites that look right and are not.

use super::*;

/// Why it is wrong, what is written, and what it is tempting to make of that.
#[rustfmt::skip]
const TRAPS: &[(&str, &str, &str)] = &[
    ("0 / 0 is white", "%a = div %x %x", "%a = fill 1"),
    ("0 / 0 is white", "%a = div 0 %x", "%a = fill 0"),
    ("what saturates is lost", "%a = addsat %x 200; %b = subsat %a 200", "%b = cast %x"),
    ("what wraps is lost", "%a = mul %x 4; %b = div %a 4", "%b = cast %x"),
    ("a wrapped sum is not greater", "%a = add %x 200; %b = sup %a %x", "%b = add %x 200"),
    ("a constant is whole", "%a = addsat %x 256", "%a = cast %x"),
    ("a constant is whole", "%a = div %x 257", "%a = cast %x"),
    ("a constant is whole", "%a = replace %x %x 265", "%a = replace %x %x 9"),
    ("a filled image wraps", "%a = fill 300; %b = inf %x %a", "%b = inf %x 300"),
    ("a threshold can admit zeros", "%a = threshold %x 5 7 0:u1; %b = threshold %a 0 6 1:u1", "%b = threshold %x 5 6 1:u1"),
    ("a border may have no neighbour", "%a = fill 7; %b = erode %a 32 1:u32", "%b = fill 7"),
    ("a border may have no neighbour", "%a = erode %x 32 1:u32; %b = erode %a 8 1:u32", "%b = cast %x"),
    ("an element may lack its centre", "%a = erode %x 40 1:u32; %b = inf %a %x", "%b = erode %x 40 1:u32"),
    ("an element may lack its centre", "%a = dilate %x 32 1:u32; %b = max %a : i32", "%b = max %x : i32"),
    ("a path may leave the image", "%a = dilate %x 17 1:u32; %b = dilate %a 80 1:u32", "%b = dilate %x 81 1:u32"),
    ("a path may leave the image", "%a = dilate %x 18 1:u32; %b = dilate %a 80 1:u32", "%b = dilate %x 90 1:u32"),
    ("diagonals do not commute", "%a = erode %x 273 2:u32; %b = erode %a 84 1:u32; %c = erode %b 273 1:u32", "%a = erode %x 273 3:u32; %b = erode %a 84 1:u32"),
    ("dilation does not mirror", "%a = erode %x 48 1:u32; %b = dilate %a 48 1:u32; %c = erode %b 48 1:u32", "%c = erode %x 48 1:u32"),
    ("hexagonal rows are shifted", "%a = erode %x 658 1:u32; %b = dilate %a 658 1:u32; %c = erode %b 658 1:u32", "%c = erode %x 658 1:u32"),
    ("grids do not mix", "%a = erode %x 530 1:u32; %b = erode %x 146 1:u32; %c = inf %a %b", "%c = erode %x 658 1:u32"),
    ("an extremum moves", "%a = erode %x 511 1:u32; %b = min_at %a : u64", "%b = min_at %x : u64"),
    ("a marker is dilated first", "%a = not %x; %b = dilate_to %a %x 511", "%a = not %x; %b = inf %a %x; %c = dilate_to %b %x 511"),
];

#[test]
fn tempting_rewrites_are_wrong_and_not_made() {
    for (why, written, tempting) in TRAPS {
        let [written, tempting] =
            [written, tempting].map(|text| parse(&format!("%x = input 0; {text}"), "u8@0"));
        let simple = simplified(&written);
        let mut seeds = 0..200;
        let exposing = seeds.find(|&seed| !agree(&written, &tempting, &mut Random::new(seed)));
        let seed = exposing.unwrap_or_else(|| panic!("no input shows that {why}:\n{written}"));
        let kept = agree(&written, &simple, &mut Random::new(seed));
        assert!(kept, "{why}, but\n{written}\nbecame\n{simple}");
    }
}
