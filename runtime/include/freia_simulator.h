/* The parameters of the simulated accelerators. A board's own library has no such call. */
#ifndef FREIA_SIMULATOR_H
#define FREIA_SIMULATOR_H

#include "freia.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each with its default, and its range. */
enum {
    FREIA_SIM_SPOC_DEPTH,          /* stages: 8, 1 to 32 */
    FREIA_SIM_TERAPIX_PES,         /* processing elements: 128, 1 to 4096 */
    FREIA_SIM_TERAPIX_MEMORY,      /* cells of each: 1024, 1 to 65536 */
    FREIA_SIM_TERAPIX_GRAM_WIDTH,  /* 64, 1 to 1024 */
    FREIA_SIM_TERAPIX_GRAM_HEIGHT, /* 32, 1 to 1024 */
    FREIA_SIM_TERAPIX_DMA_CYCLES,  /* to move one row of an imagelet: 24, 0 to 65536 */
    FREIA_SIM_TERAPIX_FULL_DUPLEX, /* whether loads overlap stores: 0, 0 or 1 */
    FREIA_SIM_MPPA_CLUSTERS,       /* 16, 1 to 256 */
    FREIA_SIM_MPPA_CORES,          /* of each cluster: 16, 1 to 256 */
    FREIA_SIM_MPPA_MEMORY,         /* bytes of each cluster, also for Sigma-C: 2 MiB, 1 to 1 GiB */
    FREIA_SIM_SIGMAC_CORES         /* 256, 1 to 4096 */
};

/* Each thread has machines of its own, and this sets a parameter of the caller's.
 * A memory whose size changes loses its contents. */
freia_status freia_sim_set(int32_t parameter, int32_t value);

#ifdef __cplusplus
}
#endif

#endif
