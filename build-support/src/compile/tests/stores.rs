//! Which images that outlive their function are stored. In each program `t` is a temporary.

use freia_regions::frontend::c::Dialect;

use super::{describe, findings_in};

const PRELUDE: &str = "
    int freia_aipo_sub(image, image, image), freia_common_tx_image(image, void *),
        freia_common_rx_image(image, void *), freia_common_set_wa(image, int, int, int, int);
    void *__builtin_calloc(unsigned long, unsigned long), __builtin_free(void *), keep(void *);
    void on_signal(void (*)(void)), exit(int);
    static image new(void) { image it = freia_common_create_data(8, 9, 9); if (!it) exit(1); return it; }
";

/// Whether some region stores an image whose name has a `t` at its end, or before an index.
#[track_caller]
fn stores_t(program: &str) -> bool {
    let text = format!("{PRELUDE}{program}");
    let findings = findings_in(&Dialect::default(), &[&text]);
    let versions = findings.regions.iter().flat_map(|it| &it.versions);
    let is_t =
        |name: &str| ["t", "t[0]", "t[1]"].contains(&name.rsplit(['.', '>']).next().unwrap());
    let mut is_stored = Vec::new();
    for version in versions {
        let stores = &version.variants[0].after.stores;
        for (at, name) in version.interface.images.iter().enumerate() {
            is_stored.extend(is_t(name).then(|| stores.iter().any(|it| it.image == at)));
        }
    }
    assert!(
        !is_stored.is_empty(),
        "no region uses `t` in {program}\n{}",
        describe(&[&text])
    );
    is_stored.contains(&true)
}

/// The store is dead in `program`. Each edit, on its own, either keeps it so or lets the pixels be seen.
#[track_caller]
fn check(program: &str, harmless: &[(&str, &str)], revealing: &[(&str, &str)]) {
    assert!(!stores_t(program));
    for (edits, is_stored) in [(harmless, false), (revealing, true)] {
        for (old, new) in edits {
            assert!(program.contains(old), "{old}");
            assert_eq!(stores_t(&program.replacen(old, new, 1)), is_stored, "{new}");
        }
    }
}

#[test]
fn a_static_image_is_not_stored_if_each_entry_point_writes_it_first() {
    const FIRST: &str = "if (freia_aipo_not(t, in)) return -1;";
    const LAST: &str = "return freia_aipo_not(out, t);";
    const MORE: &str = "/* more */";
    let program = "static image t;
        void start(void) { t = new(); }
        void stop(void) { freia_common_destruct_data(t); t = 0; }
        /* more */
        int f(image out, image in) {
            if (freia_aipo_not(t, in)) return -1;
            return freia_aipo_not(out, t);
        }";
    check(
        program,
        &[
            (
                FIRST,
                "int s = 0; s |= freia_aipo_not(t, in); if (s < 0) return s;",
            ),
            (
                FIRST,
                "({ int s = freia_aipo_not(t, in); if (s != 0) exit(1); });",
            ),
            (
                FIRST,
                "if (!t) t = new(); opaque(); if (freia_aipo_not(t, in)) return 1;",
            ),
            (
                MORE,
                "void g(image a) { if (!freia_aipo_not(t, a)) freia_common_tx_image(t, 0); }",
            ),
            // The second call fails whenever the first does.
            (
                MORE,
                "void g(image a, image b) { freia_aipo_not(t, a); freia_aipo_sub(b, t, a); }",
            ),
            (
                MORE,
                "static void check(int s) { if (s) exit(1); }
                    void g(image a) { check(freia_aipo_not(t, a)); freia_common_tx_image(t, 0); }",
            ),
        ],
        &[
            ("static image t", "image t"),
            (FIRST, "freia_aipo_not(t, in);"),
            (FIRST, "if (freia_aipo_not(t, in) == -8) return -1;"),
            (
                FIRST,
                "if ((unsigned char)freia_aipo_not(t, in) > 200) return -1;",
            ),
            (FIRST, "if (freia_aipo_sub(t, in, t)) return -1;"),
            (
                LAST,
                "freia_aipo_not(out, t); return freia_common_tx_image(t, 0);",
            ),
            (MORE, "void g(void) { freia_common_tx_image(t, 0); }"),
            (
                MORE,
                "static void dump(void) { freia_common_tx_image(t, 0); } void g(void) { on_signal(dump); }",
            ),
            (MORE, "image g(void) { return t; }"),
            (MORE, "void g(void) { keep(&t); }"),
            (MORE, "long g(void) { return (long)t; }"),
            (MORE, "void g(image other) { t = other; }"),
            (MORE, "void *g(void) { return t->raw; }"),
            (MORE, "void g(void) { t->widthWa = 3; }"),
            (MORE, "void g(void) { freia_common_set_wa(t, 0, 0, 3, 3); }"),
            (MORE, "void g(void) { __asm__(\"\" : : \"m\"(t)); }"),
            (
                MORE,
                "static image old; void g(void) { old = t; t = new(); } void h(void) { freia_common_tx_image(old, 0); }",
            ),
            // `f` may run in between.
            (
                MORE,
                "void g(image a) { if (freia_aipo_not(t, a)) return; opaque(); freia_common_tx_image(t, 0); }",
            ),
            (
                MORE,
                "static volatile int go; void g(image a) { if (freia_aipo_not(t, a)) return; while (!go); freia_common_tx_image(t, 0); }",
            ),
            // The first call can fail alone.
            (
                MORE,
                "void g(image a, image b, int c) { freia_cipo_dilate(t, a, c, 1); freia_aipo_sub(b, t, a); }",
            ),
            (
                MORE,
                "void g(image a, image b, image c) { freia_aipo_not(t, a); a = c; freia_aipo_sub(b, t, a); }",
            ),
            (
                MORE,
                "void g(image a, image b) { freia_aipo_not(t, a); a->bpp = 8; freia_aipo_sub(b, t, a); }",
            ),
            (
                MORE,
                "void g(image a, int n) { while (n--) if (freia_aipo_not(t, a)) return; freia_common_tx_image(t, 0); }",
            ),
            (
                MORE,
                "void g(image a, int n) { switch (n) { case 0: if (freia_aipo_not(t, a)) return; case 1: freia_common_tx_image(t, 0); } }",
            ),
            (
                MORE,
                "void g(image a, int n) { if (n) goto late; if (freia_aipo_not(t, a)) return; if (0) { late: n = 0; } freia_common_tx_image(t, 0); }",
            ),
            (
                MORE,
                "void g(image a) { goto end; back: freia_common_tx_image(t, 0); return; end: goto back; }",
            ),
        ],
    );
}

#[test]
fn a_read_counts_however_it_is_reached() {
    const STOP: &str = "exit(1);";
    const MORE: &str = "/* more */";
    let program = "static image t;
        static void dump(void) { freia_common_tx_image(t, 0); }
        /* more */
        void g(void) { exit(1); dump(); }
        int main(void) {
            image in = new(), out = new();
            t = new();
            opaque();
            if (freia_aipo_not(t, in)) return 1;
            freia_aipo_not(out, t);
            freia_common_tx_image(out, 0);
        }";
    check(
        program,
        &[
            (STOP, "void die(void) __attribute__((noreturn)); die();"),
            (STOP, "_Noreturn void die(void); die();"),
            (STOP, "__builtin_trap();"),
        ],
        &[
            (STOP, "void err(int); err(1);"),
            (STOP, "void trap(void); trap();"),
            (
                STOP,
                "void on_error(void (*)(void) __attribute__((noreturn))); on_error(0);",
            ),
            (
                STOP,
                "void die(void) __attribute__((noreturn)), note(void); note();",
            ),
            (STOP, "1 ?: (exit(1), 0);"),
            (STOP, "__builtin_constant_p((exit(1), 0));"),
            (STOP, "_Generic(1, int: 0, default: exit(1));"),
            (MORE, "static void dump(void) __attribute__((destructor));"),
            ("static image t", "static __thread image t"),
            // Another file may call `main` again.
            ("image in", "if (t) dump(); image in"),
        ],
    );
}

#[test]
fn a_write_that_a_lack_of_memory_can_skip_does_not_count() {
    const FIRST: &str = "freia_cipo_dilate(u, in, 8, 1); freia_aipo_not(t, u);";
    let program = "int main(void) {
            image in = new(), t = new(), u = new(), out = new();
            while (opaque()) {
                freia_common_rx_image(in, 0);
                freia_cipo_dilate(u, in, 8, 1); freia_aipo_not(t, u);
                freia_aipo_not(out, t);
                freia_common_tx_image(out, 0);
            }
        }";
    check(
        program,
        &[(
            FIRST,
            "if (freia_cipo_dilate(u, in, 8, 1)) continue; freia_aipo_not(t, u);",
        )],
        &[
            (
                FIRST,
                "if (!freia_cipo_dilate(u, in, 8, 1)) freia_aipo_not(t, u);",
            ),
            (
                FIRST,
                "image v = freia_common_create_data(8, 9, 9);
                freia_aipo_not(v, in); freia_aipo_not(t, v); freia_common_destruct_data(v);",
            ),
        ],
    );
}

#[test]
fn an_image_in_a_context_is_not_stored_if_its_first_write_cannot_start_to_fail() {
    const OWN: &str = "struct context own, *c = &own;";
    const SEND: &str = "freia_common_tx_image(c->out, 0);";
    let program = "struct context { int level; image in, t, out; };
        static void start(struct context *c) {
            image *all[] = {&c->in, &c->t, &c->out};
            for (int i = 0; i < 3; i++) *all[i] = new();
        }
        static void stage(image to, image from) { freia_cipo_dilate(to, from, 8, 1); }
        static void step(struct context *c) { stage(c->t, c->in); stage(c->out, c->t); }
        int main(void) {
            struct context own, *c = &own;
            start(c);
            while (!freia_common_rx_image(c->in, 0)) {
                step(c);
                c->level = opaque();
                freia_common_tx_image(c->out, 0);
            }
            freia_common_destruct_data(c->t);
        }";
    check(
        program,
        &[
            ("int main", "int run"),
            (
                SEND,
                "stage(c->t, c->out); freia_aipo_sub(c->out, c->t, c->in);",
            ),
        ],
        &[
            (OWN, "struct context own, *c = &own; keep(&c->level);"),
            // `opaque` may call `main`, which may give up after it has replaced `in`.
            (OWN, "static struct context own; struct context *c = &own;"),
            (OWN, "extern struct context own; struct context *c = &own;"),
            (SEND, "c->in = new();"),
            (SEND, "keep(c->in);"),
            (SEND, "c->out = c->t; freia_common_tx_image(c->out, 0);"),
            (SEND, "image old = c->t; c->t = c->in; c->in = old;"),
            (
                SEND,
                "struct context copy = *c; freia_common_tx_image(copy.t, 0);",
            ),
            (SEND, "freia_common_tx_image((&c->in)[1], 0);"),
            (
                SEND,
                "freia_common_tx_image(*(image *)((char *)c + 16), 0);",
            ),
            (SEND, "freia_common_tx_image(opaque() ? c->out : c->t, 0);"),
            ("freia_common_destruct_data", "keep"),
            (
                "freia_common_destruct_data(c->t)",
                "freia_common_tx_image(c->t, 0)",
            ),
        ],
    );
    let on_heap = program.replace(OWN, "struct context *c = __builtin_calloc(1, sizeof *c);");
    check(
        &on_heap,
        &[("data(c->t);", "data(c->t); __builtin_free(c);")],
        &[
            (SEND, "freia_common_tx_image(c->t, 0);"),
            (SEND, "keep(c);"),
        ],
    );
}

#[test]
fn static_images_that_main_creates_together_keep_their_sizes() {
    let program = "static struct { image in, t, out; } c;
        int main(void) {
            c.in = freia_common_create_data(8, 9, 9);
            c.t = freia_common_create_data(8, 9, 9);
            c.out = freia_common_create_data(8, 9, 9);
            if (!c.in || !c.t || !c.out) return opaque();
            while (!freia_common_rx_image(c.in, 0)) {
                freia_cipo_dilate(c.t, c.in, 8, 1);
                freia_aipo_not(c.out, c.t);
                freia_common_tx_image(c.out, 0);
                opaque();
            }
        }";
    check(program, &[], &[("c.t = ", "if (!c.in) return 1; c.t = ")]);
}

#[test]
fn a_context_is_followed_from_its_owner_into_a_function_that_others_may_call_too() {
    let program = "struct context { image in, t[2], out; };
        int step(struct context *c) {
            return freia_aipo_not(c->t[0], c->in) || freia_aipo_not(c->t[1], c->t[0])
                || freia_aipo_not(c->out, c->t[1]);
        }
        int main(void) {
            static struct context own;
            own.in = new(), own.out = new(), own.t[0] = new(), own.t[1] = new();
            while (opaque()) { step(&own); freia_common_tx_image(own.out, 0); }
        }";
    let findings = findings_in(&Dialect::default(), &[&format!("{PRELUDE}{program}")]);
    let stores = findings.regions.iter().map(|region| {
        let graph = &region.versions[0].variants[0].after;
        (region.function.as_str(), graph.stores.len())
    });
    assert_eq!(Vec::from_iter(stores), [("step", 3), ("main", 1)]);
}

#[test]
fn a_loop_that_a_goto_closes_is_a_loop() {
    const FEED: &str = "if (freia_common_rx_image(in, 0)) goto done;";
    let program = "int main(void) {
            image in = new(), t = new(), out = new();
            int before;
        next:
            if (freia_common_rx_image(in, 0)) goto done;
            freia_aipo_not(t, in);
            freia_aipo_not(out, t);
            freia_common_tx_image(out, 0);
            goto next;
        done:
            return 0;
        }";
    check(
        program,
        &[("int before;", "freia_common_tx_image(t, 0);")],
        &[
            (FEED, "freia_common_tx_image(t, 0);"),
            (FEED, "in = freia_common_create_data(8, opaque(), 9);"),
        ],
    );
    // A second jump leads on from inside the loop to a read before it.
    let crossing = program
        .replace("int before;", "again: freia_common_tx_image(t, 0);")
        .replace(FEED, "if (opaque()) goto again;");
    assert!(stores_t(&crossing));
}
