/* What a channel holds. */

/* The most pixels in a frame that is read: 16384 x 16384. */
#define MOST_PIXELS (1u << 28)

/* The formats from GREY on are raw: they have no header. */
typedef enum { PGM, ASCII_PGM, PNG, Y4M, GREY, GREY16, YUYV, NV12 } frame_format;

/* Where a frame's samples lie among its bytes. Any bytes that are left are chroma. */
typedef struct {
    frame_format format;
    uint32_t width, height, sample_bytes;
    /* The sample that stands for white. */
    uint32_t maximum;
    uint64_t row_bytes, frame_bytes;
} frame_layout;

/* A file's name, with the folder in front, in which a number may stand before `text[field]`. */
typedef struct {
    char *text;
    bool is_numbered, is_zero_padded;
    size_t field;
    int width;
} name_pattern;

/* Memory that only grows, so that a stream's later frames allocate nothing. */
typedef struct {
    uint8_t *bytes;
    size_t used, room;
} byte_buffer;

typedef struct {
    /* -1 if there is no file. */
    int descriptor;
    bool is_regular;
    /* A regular file that we have opened. From any other, we read no byte of the next frame. */
    bool can_seek;
    /* Where such a file is read or written next. The system's offset would be shared after `fork`. */
    uint64_t offset;
    /* A read has met the end, or the `error`. */
    bool has_ended;
    int error;
    /* How many more bytes the frame is known to have. */
    size_t promised;
    size_t next, end;
    uint8_t ahead[4096];
} open_file;

struct freia_rt_channel {
    freia_rt_channel_report report;

    bool is_input;
    /* The name is no pattern, and stands for one frame. */
    bool is_literal;
    name_pattern pattern;
    uint64_t start;
    /* Of an output or a raw input. Any other input's format is told from its first bytes. */
    frame_format format;
    /* Of raw frames. An output may leave them 0. */
    uint32_t stated_width, stated_height;

    /* Each has room for any name that the pattern gives. */
    char *path, *other_path;
    /* A hash of the first file's name. Each warning is given once for it. */
    size_t sequence;
    open_file file;
    /* How many frames of a stream lie behind. Otherwise the index of the frame that is open. */
    uint64_t position;
    /* The frame's header has been read, and its pixels have not. */
    bool has_header;
    /* A pipe has failed in mid-frame, so that nobody knows where the next one starts. */
    bool is_broken;
    /* The file holds more than the frame that is read. */
    bool has_more;
    frame_layout layout;
    /* Frame n of a stream starts at `first_offset + n * frame_span`, unless that span is 0. */
    uint64_t first_offset, frame_span;
    byte_buffer frame, png;
    freia_png_header png_header;

    /* A line for the standard error, with room for two paths. */
    char line[2 * 4096 + 512];
};
