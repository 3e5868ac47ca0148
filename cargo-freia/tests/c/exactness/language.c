/* Corners of C that the front end and the evaluator must follow exactly, or leave alone. */
#include <errno.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "common.h"

#define CASE(name) int name(image out, image in, int n)

CASE(backward_jump_in_an_unrolled_loop)
{
    int32_t top, sum = 0, left = n;
    freia_aipo_global_max(in, &top);
    {
        int rounds = 0;
        do {
        again:
            sum += 10;
            rounds = 0;
            if (top > 0 && left-- > 0)
                goto again;
            sum++;
        } while (rounds);
    }
    WORK(out, in);
    return sum;
}

static int again_or_on(int left)
{
    int sum = 0;
    for (int i = 0;;) {
        if (i)
            break;
        sum += 100;
    again:
        sum += 10;
        i = 1;
        if (left-- > 0)
            goto again;
    }
    return sum;
}

CASE(backward_jump_in_a_callee)
{
    WORK(out, in);
    return freia_aipo_add_const(out, out, again_or_on(n));
}

CASE(text_written_as_words)
{
    static uint32_t words[2];
    words[0] = 0x61616161u + n;
    WORK(out, in);
    const char *text = (const char *)words;
    WORK(out, in);
    words[0] = 0x62626262u + n;
    puts(text);
    return WORK(out, in);
}

CASE(text_in_pixels)
{
    image line = freia_common_create_data(8, 4, 1), tail = freia_common_create_data_link(line);
    const char *text = line->raw;
    freia_common_set_wa(tail, 0, 0, 2, 1);
    freia_aipo_set_constant(tail, 'a');
    puts(text);
    freia_aipo_add_const(tail, tail, n);
    puts(text);
    freia_aipo_add_const(tail, tail, 1);
    freia_common_destruct_data_link(tail);
    freia_common_destruct_data(line);
    return WORK(out, in);
}

static jmp_buf escape;

CASE(long_jump)
{
    image t = freia_common_create_data(8, 9, 4);
    if (setjmp(escape)) {
        freia_aipo_copy(out, t);
        return freia_common_destruct_data(t);
    }
    WORK(t, in);
    freia_aipo_add_const(t, t, n);
    longjmp(escape, 1);
}

static void report(image *held)
{
    show("cleaned", *held);
    freia_common_destruct_data(*held);
}

CASE(clean_up_function)
{
    __attribute__((cleanup(report))) image t = freia_common_create_data(8, 9, 4);
    WORK(t, in);
    return freia_aipo_add_const(out, t, n);
}

CASE(names_of_types_hidden)
{
    int int64_t = n, uintptr_t = 2, uint32_t = 1;
    freia_aipo_add_const(out, in, int64_t * uintptr_t + uint32_t);
    return freia_aipo_mul(out, out, in);
}

CASE(members_of_many_kinds)
{
    union { int32_t whole; int16_t half[2]; } both = {0};
    struct { int narrow : 3; struct { int inner; }; enum { LOW = -1, HIGH } level; } odd = {0};
    freia_aipo_global_vol(in, &both.whole);
    odd.narrow = 3 + n;
    odd.inner = both.half[0];
    odd.level = n ? HIGH : LOW;
    freia_aipo_add_const(out, in, odd.narrow + odd.inner + odd.level);
    return WORK(out, out);
}

CASE(statements_in_unusual_places)
{
    int32_t volume = 0;
    switch (n)
    case 1:
        WORK(out, in);
    if (n)
        for (int i = 0; i < n; i++, freia_aipo_not(out, out))
            if (i)
                WORK(out, out);
            else
                show("first", out);
    else
        do WORK(out, in); while (freia_aipo_global_vol(out, &volume), rand() < 0);
    return volume + (n ?: 5) + _Generic(n, int: 1, default: 2) + (int)sizeof(WORK(out, out));
}

CASE(computed_jump)
{
    void *next = &&first;
    image t = freia_common_create_data(8, 9, 4);
second:
    freia_aipo_add(out, out, t);
    WORK(t, in);
    goto *next;
first:
    next = &&last;
    if (n)
        goto *&&second;
last:
    return freia_common_destruct_data(t);
}

CASE(address_of_a_variable_declared_among_the_calls)
{
    int32_t total = 0;
    for (int i = 0; i < 2 + n; i++) {
        int32_t top = i, *p = &top;
        freia_aipo_global_max(in, p);
        WORK(out, in);
        show("step", out);
        total += *p + top;
    }
    return total;
}

static int apply(image out, image in, const int32_t *kernel, int depth)
{
    const int32_t own[9] = {depth & 1, 1, 0, 0, 1, 0, 0, depth & 2, 0};
    if (!depth)
        return 0;
    show("depth", out);
    freia_aipo_erode_8c(out, in, kernel ? kernel : own);
    freia_aipo_dilate_8c(out, out, own);
    return apply(out, in, own, depth - 1);
}

CASE(kernel_of_another_activation)
{
    return apply(out, in, NULL, n + 1);
}

CASE(error_number_kept)
{
    errno = n;
    WORK(out, in);
    return errno;
}

CASE(packed_and_aligned)
{
    struct __attribute__((packed)) { char tag; int32_t level; } packed = {1, n}, *p = &packed;
    register int offset = n * 3;
    register struct { int a; } kept = {n};
    show("before", out);
    p->level += offset++;
    kept.a++;
    freia_aipo_add_const(out, in, p->level + kept.a);
    WORK(out, out);
    show("after", out);
    return packed.level + offset + kept.a;
}

CASE(jump_into_the_middle_of_the_calls)
{
    image a = freia_common_create_data(8, 9, 4), b = freia_common_create_data(8, 9, 4);
    int32_t volume = 0;
    for (int i = 0; i < 2; i++) {
        if (i)
            goto measure;
        show("cut", out);
        freia_aipo_set_constant(a, 3 + n);
        freia_aipo_add(b, a, a);
    measure:
        freia_aipo_global_vol(b, &volume);
        show("cut", in);
    }
    freia_common_destruct_data(a);
    freia_common_destruct_data(b);
    return volume;
}

CASE(case_in_the_middle_of_the_calls)
{
    image a = freia_common_create_data(8, 9, 4), b = freia_common_create_data(8, 9, 4);
    int32_t volume = 0;
    for (int i = 0; i < 2; i++) {
        show("cut", in);
        switch (i) {
        default:
            freia_aipo_set_constant(a, 3 + n);
            {
                freia_aipo_add(b, a, a);
            case 1:
                freia_aipo_global_vol(b, &volume);
            }
        }
    }
    freia_common_destruct_data(a);
    freia_common_destruct_data(b);
    return volume;
}

static int32_t hidden_level = 5;
extern int32_t public_level __attribute__((alias("hidden_level")));

static int hidden_filter(image out, image in, uint32_t size)
{
    show("cut", in);
    freia_cipo_erode(out, in, 8, size);
    return freia_aipo_add_const(out, out, hidden_level);
}
int public_filter(image, image, uint32_t) __attribute__((alias("hidden_filter")));

CASE(second_names)
{
    hidden_filter(out, in, 1);
    *(volatile int32_t *)&public_level = n;
    return public_filter(out, in, 2);
}

int count_rounds(image out, image in, int32_t *rounds, int n)
{
    int before = *rounds;
    for (int i = 0; i < n; i++)
        if (i > 5)
            ++*rounds;
    WORK(out, in);
    return before;
}

CASE(no_store_where_the_program_has_none)
{
    static const int32_t fixed = 4;
    int (*volatile call)(image, image, int32_t *, int) = count_rounds;
    return call(out, in, (int32_t *)&fixed, n);
}

CASE(variable_that_only_a_directive_reads)
{
    int threads = 0;
    int32_t wanted;
    freia_aipo_set_constant(out, n + 2);
    freia_aipo_global_max(out, &wanted);
    WORK(out, in);
#pragma omp parallel num_threads(wanted) reduction(+ : threads)
    threads++;
    return threads;
}

static int swap_often(image *a, image *b, int times)
{
    for (int i = 0; i < times; i++) {
        image first = *a;
        *a = *b;
        *b = first;
    }
    return times;
}

CASE(operand_that_waits_for_a_swap)
{
    image a = freia_common_create_data(8, 9, 4), b = freia_common_create_data(8, 9, 4), first = a;
    freia_aipo_not(a, in);
    freia_aipo_add_const(out, first, swap_often(&a, &b, n));
    freia_common_destruct_data(a);
    return freia_common_destruct_data(b);
}

CASE(measure_that_reads_no_image)
{
    const int32_t weights[9] = {1, n, 0, -1, 2, n, 0, 0, -3};
    image t = freia_common_create_data(8, in->widthWa, in->heightWa);
    int32_t volume;
    freia_aipo_xor(t, in, in);
    freia_aipo_add_const(t, t, 9);
    freia_aipo_convolution(t, t, weights, 3, 3);
    freia_aipo_global_vol(t, &volume);
    freia_common_destruct_data(t);
    show("unused", out);
    return volume;
}

/* With no iteration, the size would be 2^32 - 1 for a call that is hoisted out of the loop. */
CASE(size_in_a_loop_that_does_not_start)
{
    image t = freia_common_create_data(8, in->widthWa, in->heightWa);
    int32_t count;
    WORK(out, in);
    freia_aipo_inf_const(t, in, n);
    freia_aipo_global_max(t, &count);
    for (int i = 0; i < count; i++) {
        freia_cipo_dilate(t, in, 8, count - 1);
        freia_aipo_add(out, out, t);
    }
    return freia_common_destruct_data(t);
}

int main(void)
{
    static CASE((*const cases[])) = {backward_jump_in_an_unrolled_loop, backward_jump_in_a_callee,
        text_written_as_words, text_in_pixels, long_jump, clean_up_function, names_of_types_hidden,
        members_of_many_kinds, statements_in_unusual_places, computed_jump,
        address_of_a_variable_declared_among_the_calls, kernel_of_another_activation,
        error_number_kept, packed_and_aligned, jump_into_the_middle_of_the_calls,
        case_in_the_middle_of_the_calls, second_names, variable_that_only_a_directive_reads,
        no_store_where_the_program_has_none, operand_that_waits_for_a_swap,
        measure_that_reads_no_image, size_in_a_loop_that_does_not_start};
    return run_cases(cases, sizeof cases / sizeof *cases);
}
