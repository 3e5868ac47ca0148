//! What the C looks like.

use expect_test::{Expect, expect};

use crate::aipo::Aipo;
use crate::tests::graphs::GRADIENT;
use crate::tests::harness::emit;
use freia_graph::Graph;
use freia_graph::simplify::{Passes, simplify};

/// The function for a graph, and its schedule.
fn check(text: &str, expected: Expect) {
    let (graph, _) = simplify(&Graph::parse(text), &Passes::default());
    let emitted = emit(&Aipo, &[graph]);
    let (_, body) = emitted.code.rsplit_once("(void)result;\n").unwrap();
    expected.assert_eq(&format!("{body}{}\n", emitted.schedules[0].join("\n")));
}

#[test]
fn results_are_computed_where_they_are_stored() {
    check(
        GRADIENT,
        expect![[r#"
                const freia_data2d *in0 = image[0];
                freia_data2d *t[2] = {NULL};
                bool ready = true;
                ready = ready && (t[0] = aipo_create(16, image[0])) != NULL;
                if (freia_overlap(in0, image[1]) != FREIA_APART)
                    ready = ready && (t[1] = aipo_create(16, image[0])) != NULL;
                if (!ready) {
                    aipo_destroy(t, 2);
                    return false;
                }
                if (t[1]) {
                    freia_aipo_copy(t[1], in0);
                    in0 = t[1];
                }
                int32_t v1;
                freia_aipo_global_min(in0, &v1);
                int32_t v2;
                freia_aipo_global_vol(in0, &v2);
                freia_aipo_dilate_8c(image[1], in0, freia_morpho_kernel_8c);
                for (uint32_t step = 1; step < 10u; step++)
                    freia_aipo_dilate_8c(image[1], image[1], freia_morpho_kernel_8c);
                freia_aipo_erode_8c(t[0], in0, freia_morpho_kernel_8c);
                for (uint32_t step = 1; step < 10u; step++)
                    freia_aipo_erode_8c(t[0], t[0], freia_morpho_kernel_8c);
                freia_aipo_sub(image[2], image[1], t[0]);
                result[0] = (int64_t)v1;
                result[1] = (int64_t)v2;
                aipo_destroy(t, 2);
                return true;
            }
            library calls: 23
            temporary images: 1
            image 0 is copied first if it overlaps image 1
        "#]],
    );
}

#[test]
fn rotating_frames_saves_none_of_them() {
    check(
        "%new = input 0 : u8@0
         %old = input 2 : u8@0
         %older = input 4 : u8@0
         %halved = div %new 2 : u8@0
         %place = max_at %older : u64
         %peak = max %older : i32
         store 0 %halved
         store 2 %new
         store 4 %old
         result %peak
         result %place",
        expect![[r#"
                const freia_data2d *in0 = image[0];
                const freia_data2d *in2 = image[2];
                const freia_data2d *in4 = image[4];
                int32_t max5;
                uint32_t x5, y5;
                freia_aipo_global_max_coord(in4, &max5, &x5, &y5);
                const uint64_t v5 = (uint64_t)y5 << 32 | x5;
                const int32_t v6 = max5;
                freia_aipo_copy(image[4], in2);
                freia_aipo_copy(image[2], in0);
                freia_aipo_div_const(image[0], in0, 2);
                result[0] = (int64_t)v6;
                result[1] = (int64_t)v5;
                return true;
            }
            library calls: 4
            temporary images: 0
        "#]],
    );
}

#[test]
fn a_loop_works_in_the_image_that_it_ends_in() {
    check(
        "%marker = input 0 : u8@0
         %mask = input 2 : u8@0
         %start = vol %marker : i32
         %before = carried 0 1 : i32
         %image = carried 0 2 : u8@0
         %grown = dilate %image 48 1:u32 : u8@0
         %bounded = inf %grown %mask : u8@0
         %after = vol %bounded : i32
         %go = < %before %after : u1
         %loop = loop 0 1:u1 %start %marker %go %after %bounded : loop
         %last = exit 2 %loop : u8@0
         store 0 %last",
        expect![[r#"
                const freia_data2d *in0 = image[0];
                const freia_data2d *in2 = image[2];
                freia_data2d *t[2] = {NULL};
                bool ready = true;
                ready = ready && (t[0] = aipo_create(8, image[0])) != NULL;
                if (freia_overlap(in2, image[0]) != FREIA_APART)
                    ready = ready && (t[1] = aipo_create(8, image[0])) != NULL;
                if (!ready) {
                    aipo_destroy(t, 2);
                    return false;
                }
                if (t[1]) {
                    freia_aipo_copy(t[1], in2);
                    in2 = t[1];
                }
                int32_t v2;
                freia_aipo_global_vol(in0, &v2);
                int loop0_0 = 1;
                int32_t loop0_1 = v2;
                while (loop0_0) {
                    const int32_t v3 = loop0_1;
                    freia_aipo_dilate_8c(t[0], image[0], (const int32_t[]){0, 0, 0, 0, 1, 1, 0, 0, 0});
                    freia_aipo_inf(image[0], t[0], in2);
                    int32_t v9;
                    freia_aipo_global_vol(image[0], &v9);
                    const int v10 = v3 < v9;
                    loop0_0 = v10;
                    loop0_1 = v9;
                }
                aipo_destroy(t, 2);
                return true;
            }
            library calls: 4
            temporary images: 1
            image 2 is copied first if it overlaps image 0
        "#]],
    );
}
