/* Prints that store, or that read what the region changes. */
#define _GNU_SOURCE
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common.h"

#define CASE(name) static int name(image out, image in, int n)

static FILE *log_file;
static int written;

static void note(const char *format, ...)
{
    va_list rest;
    va_start(rest, format);
    vfprintf(log_file ? log_file : stdout, format, rest);
    va_end(rest);
}

CASE(streams_in_memory)
{
    char *text;
    size_t length = 0;
    FILE *memory = open_memstream(&text, &length), *terminal = stdout;
    if (n == 1)
        stdout = memory;
    log_file = n == 2 ? memory : NULL;
    WORK(out, in);
    printf("one %d\n", n);
    note("two\n");
    fflush(n ? stdout : memory);
    freia_aipo_add_const(out, out, (int)length);
    fprintf(memory, "three");
    fflush(NULL);
    freia_aipo_add_const(out, out, (int)length);
    stdout = terminal, log_file = NULL;
    fclose(memory);
    free(text);
    return (int)length;
}

static ssize_t count(void *cookie, const char *bytes, size_t length)
{
    (void)cookie, (void)bytes;
    written += (int)length;
    return (ssize_t)length;
}

static int through(FILE *stream, image out, image in)
{
    WORK(out, in);
    fputs("counted", stream);
    return freia_aipo_add_const(out, out, written);
}

static int by_logger(image out, image in)
{
    WORK(out, in);
    note("counted\n");
    return freia_aipo_add_const(out, out, written);
}

CASE(streams_that_call_back)
{
    FILE *counter = fopencookie(NULL, "w", (cookie_io_functions_t){.write = count}), *terminal = stdout;
    setbuf(counter, NULL);
    through(n ? counter : stdout, out, in);
    log_file = n ? counter : NULL;
    by_logger(in, out);
    log_file = NULL;
    WORK(out, in);
    stdout = counter;
    printf("elsewhere\n");
    stdout = terminal;
    WORK(in, out);
    fclose(counter);
    return written;
}

static int with_format(image out, image in, const char *format, signed char *column)
{
    WORK(out, in);
    printf(format, column);
    return freia_aipo_add_const(out, out, *column);
}

CASE(formats_that_store)
{
    static signed char columns[3];
    char format[] = "ab%hhn\n";
    with_format(out, in, format, &columns[0]);
    WORK(out, in);
    printf("abc\x25hhn\n", &columns[1]);
    note("abcd%" "hhn\n", &columns[2]);
    return freia_aipo_add_const(out, out, columns[0] + columns[1] + columns[2] + n);
}

/* Only the end of the text lies in the image. */
CASE(text_that_runs_on)
{
    static char text[] = "abcdefg";
    void *row = text + 4;
    freia_data2d end;
    freia_common_init_data(&end, row, &row, 8, 2, 1);
    freia_aipo_add_const(&end, &end, 1);
    puts(text);
    freia_aipo_add_const(&end, &end, n);
    return WORK(out, in);
}

static int rename_and_print(image out, image in, const char *text, int32_t *tail)
{
    WORK(out, in);
    *tail = 0x41;
    puts(text);
    return WORK(in, out);
}

CASE(text_under_a_number)
{
    struct { char head[4]; int32_t tail; } name = {"abcd", 0};
    return rename_and_print(out, in, (char *)&name, &name.tail) + n;
}

CASE(errors_of_roots)
{
    int32_t low;
    errno = 0;
    WORK(out, in);
    freia_aipo_global_min(out, &low);
    double unused = sqrt(low * 0.0 + n - 1);
    (void)unused;
    WORK(in, out);
    return errno;
}

int main(void)
{
    int (*const cases[])(image, image, int) = {streams_in_memory, streams_that_call_back,
        formats_that_store, text_that_runs_on, text_under_a_number, errors_of_roots};
    return run_cases(cases, sizeof cases / sizeof *cases);
}
