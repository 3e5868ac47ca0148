/* Sigma-C: graphs of agents that pass rows of 16-bit pixels through bounded queues.
 * The simulator takes a program's subgraphs as the tables below, and not as .sc text. */
#ifndef FREIA_SIGMAC_H
#define FREIA_SIGMAC_H

#include "freia_mppa.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Agents have every MPPA_KERNEL_, and these. */
enum {
    SIGMAC_KERNEL_THRESHOLD = MPPA_KERNEL_GLOBAL_MAX_COORD + 1, /* low, high, binarize */
    SIGMAC_KERNEL_CONVOLUTION                                   /* 3x3: nine weights */
};

/* All but the streamers take a core. */
enum {
    SIGMAC_STREAMER_IN,  /* an output for each input image; at most one in a subgraph */
    SIGMAC_STREAMER_OUT, /* an input for each output image; at most one */
    SIGMAC_REP,          /* copies its input to each output */
    SIGMAC_OPERATION,    /* one step; a reduction has no output */
    SIGMAC_DYN,          /* the same, with the next of the launch's scalars for its own */
    SIGMAC_MERGE_ARITH   /* point operations; the last gives the output */
};

/* As an operand: the result of the agent's step `n`. */
#define SIGMAC_STEP(n) (-1 - (n))

typedef struct {
    int32_t kernel;
    int32_t in[2]; /* each an input of the agent, or SIGMAC_STEP */
    int32_t scalars[9];
} sigmac_step;

typedef struct {
    int32_t kind;
    uint32_t step_count;
    const sigmac_step *steps;
} sigmac_agent;

/* A queue of `rows` rows between two agents. Ports count from 0, and each has one connection. */
typedef struct {
    uint32_t from, output, to, input, rows;
} sigmac_connection;

typedef struct {
    uint32_t agent_count, connection_count;
    const sigmac_agent *agents;
    const sigmac_connection *connections;
} sigmac_subgraph;

/* Replaces the calling thread's program. All its subgraphs are on the cores at once. */
freia_status freia_sigmac_load(uint32_t count, const sigmac_subgraph *subgraphs);

/* freia_mppa_launch, with its four counts and a way to fetch its arguments. Only for this header. */
freia_status freia_rt_sigmac_launch(int32_t subgraph, const int32_t *counts,
    void *(*pointer)(void *), int32_t (*scalar)(void *), void *arguments);

#if defined(__GNUC__)
#define SIGMAC_INLINE static __inline__ __attribute__((__unused__))
#else
#define SIGMAC_INLINE static inline
#endif

SIGMAC_INLINE void *sigmac_next_pointer(void *rest) { return va_arg(*(va_list *)rest, void *); }
SIGMAC_INLINE int32_t sigmac_next_scalar(void *rest) { return va_arg(*(va_list *)rest, int32_t); }

/* Streams images through a subgraph. The counts are followed by the input images, the output
 * images, the int32_t scalars and pointers to the int32_t results. Scalars and results are in the
 * order of their agents; a _COORD reduction has three results: the value, x and y.
 * An output may overlap an input. Images of 8 bits are converted as freia_aipo_cast does. */
SIGMAC_INLINE freia_status freia_mppa_launch(int32_t subgraph, int32_t inputs, int32_t outputs,
    int32_t scalars, int32_t results, ...)
{
    int32_t counts[4];
    freia_status status;
    va_list rest;
    counts[0] = inputs;
    counts[1] = outputs;
    counts[2] = scalars;
    counts[3] = results;
    va_start(rest, results);
    status = freia_rt_sigmac_launch(subgraph, counts, sigmac_next_pointer, sigmac_next_scalar, &rest);
    va_end(rest);
    return status;
}

#ifdef __cplusplus
}
#endif

#endif
