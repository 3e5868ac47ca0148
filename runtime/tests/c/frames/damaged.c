/* Feeds seeded mutations of good files, streams and settings to channels that run under sanitizers. */
#define _GNU_SOURCE
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "freia.h"

#ifndef ROUNDS
#define ROUNDS 400
#endif

typedef struct {
    char bytes[512];
    size_t length;
} text;

#define TEXT(literal) {literal, sizeof literal - 1}

static size_t below(size_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (size_t)(state >> 33) % limit;
}

static text damaged(text it)
{
    static const char marks[] = "0199 \r\n#{}=;\"%dx:PWHC\xff\xe2\x80";
    for (size_t changes = 1 + below(3); changes--;) {
        const size_t at = below(it.length + 1), added = below(3);
        const size_t removed = below(16) ? below(it.length - at < 3 ? it.length - at + 1 : 3) : it.length - at;
        memmove(it.bytes + at + added, it.bytes + at + removed, it.length - at - removed + 1);
        it.length = it.length + added - removed;
        for (size_t i = 0; i < added; i++)
            it.bytes[at + i] = marks[below(sizeof marks)];
    }
    return it;
}

static void save(const char *name, text it)
{
    /* Some file systems flush a file that is truncated and written again. */
    FILE *file = (unlink(name), fopen(name, "w"));
    assert(fwrite(it.bytes, 1, it.length, file) == it.length && fclose(file) == 0);
}

/* Reads in any order, and returns how many frames came. A failure must leave the image alone. */
static int read_frames(void)
{
    freia_dataio in;
    int count = 0;
    if (freia_common_open_input(&in, 0) == FREIA_OK && in.framewidth * in.frameheight < 10000) {
        freia_data2d *frame = freia_common_create_data(below(2) ? 8 : 16, in.framewidth, in.frameheight);
        for (int tries = 0; tries < 4; tries++) {
            freia_common_set(frame, 0, 0, 77);
            if (freia_common_rx_image(frame, &in) == FREIA_OK)
                count++;
            else
                assert(freia_common_get(frame, 0, 0) == 77);
            if (!below(3))
                in.frameindex = (uint32_t)below(4);
        }
        freia_common_destruct_data(frame);
    }
    freia_common_close_input(&in);
    return count;
}

static int read_from_a_pipe(text it)
{
    char name[32];
    int ends[2], count;
    assert(pipe(ends) == 0 && write(ends[1], it.bytes, it.length) >= 0 && close(ends[1]) == 0);
    snprintf(name, sizeof name, "/dev/fd/%d", ends[0]);
    setenv("FREIA_IN0", name, 1);
    count = read_frames();
    close(ends[0]);
    return count;
}

static text two_pngs(void)
{
    freia_data2d *frame = freia_common_create_data(16, 3, 2);
    freia_dataio out;
    text it = TEXT("");
    FILE *file;
    setenv("FREIA_OUT0", "good.png", 1);
    assert(!freia_common_open_output(&out, 0, 3, 2, 16) && !freia_common_tx_image(frame, &out));
    file = fopen("good.png", "r");
    it.length = fread(it.bytes, 1, sizeof it.bytes / 3, file);
    memcpy(it.bytes + it.length, it.bytes, it.length);
    it.length *= 2;
    fclose(file);
    freia_common_destruct_data(frame);
    return it;
}

int main(void)
{
    const text files[] = {
        TEXT("P5\r\n2 2 # a camera\r\n255\r\n\nbcd"),
        TEXT("P5 2 1 1023 abcdP5 2 1 1023 efgh"),
        TEXT("\xef\xbb\xbfP2 2 2 999 1 20 300 4\nP2 2 2 9 1 2 3 4 "),
        TEXT("YUV4MPEG2 W3 H1 F25:1 C420jpeg\nFRAME\nabcuuvvFRAME Ip\nabcuuvvFRAME\nabcuuvv"),
        TEXT("YUV4MPEG2 W1 H2 C422p10 XCOLORRANGE=LIMITED\nFRAME\naabbuuuuvvvvFRAME\naabbuuuuvvvv"),
        two_pngs(),
    };
    const text description = TEXT("\xef\xbb\xbf# one\r\nfdin0 {\xc2\xa0" "dir = \".\"; file=raw%02d ;start=3\n"
        "type = yuyv:3x2 }fdout1{type=v4l}");
    int count = 0;
    for (size_t i = 0; i < sizeof files / sizeof *files; i++, count = 0) {
        for (int round = 0; round < ROUNDS; round++) {
            const text file = damaged(files[i]);
            save("file", file);
            setenv("FREIA_IN0", "file", 1);
            count += read_frames() + read_from_a_pipe(file);
        }
        assert(count > ROUNDS / 20);
    }
    unsetenv("FREIA_IN0");
    save("raw03", files[3]);
    for (int round = 0; round < 4 * ROUNDS; round++) {
        save("fdescio", damaged(description));
        count += read_frames();
    }
    assert(count > ROUNDS / 20);
    return 0;
}
