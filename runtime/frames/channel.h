/* A channel, as Rust and `c_api.inc` use it. One thread at a time may use a channel.
 * A function that returns false has left a status and a message in the channel's report. */
#ifndef FREIA_RT_CHANNEL_H
#define FREIA_RT_CHANNEL_H

#include "../include/freia_helper.h"

typedef struct freia_rt_channel freia_rt_channel;

/* The strings last until the next call on the channel. */
typedef struct {
    int32_t status;
    const char *message;
    /* What messages call the current file. */
    const char *name;
    /* Of the frame that is open. */
    uint32_t width, height, pixel_bytes;
    /* Whether all frames follow each other in one file or pipe, and whether that is stdin or stdout. */
    bool is_stream, is_standard;
} freia_rt_channel_report;

/* NULL if memory has run out. One of the three functions after these says where it leads. */
freia_rt_channel *freia_rt_channel_new(bool is_input);
void freia_rt_channel_free(freia_rt_channel *channel);
const freia_rt_channel_report *freia_rt_channel_last_report(const freia_rt_channel *channel);

/* As the environment or `fdescio` says. */
bool freia_rt_channel_set_number(freia_rt_channel *channel, uint32_t number);
/* `format` may be NULL. */
bool freia_rt_channel_set_pattern(freia_rt_channel *channel, const char *pattern, const char *format);
/* To one frame, in the file that has exactly this name. */
bool freia_rt_channel_set_file(freia_rt_channel *channel, const char *path);

void freia_rt_channel_set_start(freia_rt_channel *channel, uint32_t start);

/* Reads a frame's header. After the last frame it returns false with a status of 0. */
bool freia_rt_channel_open_frame(freia_rt_channel *channel, uint32_t index);
/* Reads the frame that is open. If that fails, the image stays as it was. */
bool freia_rt_channel_read(freia_rt_channel *channel, const freia_rt_image *image);

/* Finds out whether an output is a stream. It never waits, and creates no file. */
void freia_rt_channel_open_output(freia_rt_channel *channel);
/* Writes samples of `sample_bytes`, unless the format has a depth of its own. */
bool freia_rt_channel_write(freia_rt_channel *channel, uint32_t index, const freia_rt_image *image,
    uint32_t sample_bytes);

/* Turns warnings off, for a tool that only looks at another program's files. */
void freia_rt_mute_frame_warnings(void);

#endif
