/* Statuses, images and frame channels. */
#include "freia.h"

#ifndef FREIA_COMMON_TYPES_H
#define FREIA_COMMON_TYPES_H

typedef void *freia_ptr;

/* FREIA_OK or a negative value. Statuses may be ORed together. */
typedef int32_t freia_status;
typedef freia_status freia_error;

typedef enum {
    FREIA_OK = 0,
    FREIA_INVALID_PARAM = -1,
    FREIA_TRANSMIT_ERROR = -2,
    FREIA_TIMEOUT = -4,
    FREIA_SIZE_ERROR = -8,
    FREIA_NULL_PARAM = -16,
    FREIA_UNDEF_ERROR = -32,
    FREIA_NOT_IMPLEMENTED = -64,
    FREIA_POOL_EXHAUSTED = -128
} freia_status_enum;

/* An image. Calls see only its working area, and find pixels only through `row`. */
typedef struct {
    freia_ptr raw;  /* the pixel block */
    freia_ptr *row; /* row[y] is the first pixel of row y of the whole image */
    uint32_t bpp;   /* 8 for uint8_t pixels, 16 for int16_t */
    uint32_t width;
    uint32_t height;
    uint32_t xStartWa; /* the working area */
    uint32_t yStartWa;
    uint32_t widthWa;
    uint32_t heightWa;
    uint32_t originalWidth; /* this and the next two are never read */
    uint32_t clId;
    freia_ptr mppa_ptr; /* set only by the calls that allocate the struct */
} freia_data2d;

/* An image that a call only reads. Some FREIA headers make it const, and the original ones do not.
 * With a transparent union, GNU C takes both for the same function type. Other compilers, and C++,
 * get const, unless the program defines FREIA_CONST as nothing. */
#if defined(__GNUC__) && !defined(__cplusplus) && !defined(FREIA_CONST)
typedef union __attribute__((__transparent_union__)) {
    const freia_data2d *constant_;
    freia_data2d *plain_;
} freia_input_;
#define FREIA_CONST const
#else
#ifndef FREIA_CONST
#define FREIA_CONST const
#endif
typedef FREIA_CONST freia_data2d *freia_input_;
#endif

/* A channel that frames are read from or written to. */
typedef struct {
    uint32_t frameindex; /* frames moved so far */
    uint32_t framewidth;
    uint32_t frameheight;
    uint32_t framebpp;
    int32_t framecount; /* -1: not known ahead */
    uint32_t vidchan;
    bool isinput;
    freia_ptr extend;
} freia_dataio;

#endif
