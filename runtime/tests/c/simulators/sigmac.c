#include "freia_sigmac.h"

#define PLAIN(kind) {SIGMAC_##kind, 0, NULL}
#define AGENT(kind, kernel, ...) {SIGMAC_##kind, 1, &(const sigmac_step){kernel, {0, 1}, {__VA_ARGS__}}}
#define SUBGRAPH(agents, connections) {COUNT(agents), COUNT(connections), agents, connections}

/* a - erode(erode(a)), with a queue of `rows` on the short path. `alter` may spoil it. */
static freia_status load_top_hat(uint32_t rows, void (*alter)(sigmac_agent *, sigmac_connection *))
{
    sigmac_agent agents[] = {PLAIN(STREAMER_IN), PLAIN(REP), AGENT(OPERATION, MPPA_KERNEL_ERODE_8C, 0777),
        AGENT(OPERATION, MPPA_KERNEL_ERODE_8C, 0620), AGENT(OPERATION, MPPA_KERNEL_SUB, 0), PLAIN(STREAMER_OUT)};
    sigmac_connection connections[] = {{0, 0, 1, 0, 1}, {1, 0, 2, 0, 1}, {2, 0, 3, 0, 1}, {3, 0, 4, 1, 1},
        {1, 1, 4, 0, rows}, {4, 0, 5, 0, 1}};
    if (alter)
        alter(agents, connections);
    return freia_sigmac_load(1, &(sigmac_subgraph)SUBGRAPH(agents, connections));
}

static void sigmac_agents(void)
{
    for (uint32_t height = 1; height < 20; height += height < 4 ? 1 : 9) {
        new_images(13, height);
        freia_aipo_erode_8c(wanted, a, freia_morpho_kernel_8c), freia_aipo_erode_8c(wanted, wanted, lopsided);
        freia_aipo_sub(wanted, a, wanted);
        OK(load_top_hat(3, NULL) | freia_mppa_launch(0, 1, 1, 0, 0, a, a));
        CHECK(same(a, wanted));

        const sigmac_step merged[] = {{MPPA_KERNEL_MUL_CONST, {1}, {3}},
            {MPPA_KERNEL_SUBSAT, {0, SIGMAC_STEP(0)}, {0}}, {MPPA_KERNEL_XOR, {SIGMAC_STEP(1), SIGMAC_STEP(0)}, {0}}};
        const sigmac_agent agents[] = {PLAIN(STREAMER_IN), {SIGMAC_MERGE_ARITH, 3, merged},
            AGENT(OPERATION, SIGMAC_KERNEL_CONVOLUTION, 1, 2, -1, 0, 5, 3, 1, 1, 2),
            AGENT(DYN, SIGMAC_KERNEL_THRESHOLD, 0), PLAIN(REP), AGENT(OPERATION, MPPA_KERNEL_GLOBAL_MAX_COORD, 0),
            AGENT(OPERATION, MPPA_KERNEL_GLOBAL_VOL, 0), AGENT(DYN, MPPA_KERNEL_SET_CONSTANT, 0), PLAIN(STREAMER_OUT)};
        const sigmac_connection connections[] = {{0, 0, 1, 0, 2}, {0, 1, 1, 1, 2}, {1, 0, 2, 0, 2}, {2, 0, 3, 0, 2},
            {3, 0, 4, 0, 2}, {4, 0, 5, 0, 2}, {4, 1, 6, 0, 2}, {4, 2, 8, 0, 2}, {7, 0, 8, 1, 2}};
        const sigmac_subgraph program[] = {{0, 0, NULL, NULL}, SUBGRAPH(agents, connections)};
        freia_data2d *narrow = noise(8, 13, height);
        int32_t found[4], expected[4];
        OK(freia_sigmac_load(2, program));
        OK(freia_mppa_launch(1, 2, 2, 4, 4, a, b, got, narrow, 1, 5000, 1, 0x1234, found, found + 1, found + 2, found + 3));
        freia_aipo_mul_const(other, b, 3), freia_aipo_subsat(wanted, a, other), freia_aipo_xor(wanted, wanted, other);
        freia_aipo_convolution(wanted, wanted, weights, 3, 3), freia_aipo_threshold(wanted, wanted, 1, 5000, true);
        freia_aipo_global_max_coord(wanted, expected, (uint32_t *)expected + 1, (uint32_t *)expected + 2);
        freia_aipo_global_vol(wanted, expected + 3);
        CHECK(same(got, wanted) && !memcmp(found, expected, sizeof found));
        CHECK(freia_common_get(narrow, 12, height - 1) == 0x34);
    }
}

static void sigmac_counts(void)
{
    new_images(20, 10);
    for (uint32_t rows = 1; rows <= 2; rows++) {
        const sigmac_agent agents[] = {PLAIN(STREAMER_IN), AGENT(OPERATION, MPPA_KERNEL_ERODE_8C, 0777),
            AGENT(OPERATION, MPPA_KERNEL_NOT, 0), PLAIN(STREAMER_OUT)};
        const sigmac_connection connections[] = {{0, 0, 1, 0, rows}, {1, 0, 2, 0, rows}, {2, 0, 3, 0, rows}};
        OK(freia_sigmac_load(1, &(sigmac_subgraph)SUBGRAPH(agents, connections)));
        OK(freia_mppa_launch(0, 1, 1, 0, 0, a, got));
    }
}

static int fault;

static void spoil(sigmac_agent *agents, sigmac_connection *connections)
{
    static const sigmac_step ahead = {MPPA_KERNEL_NOT, {SIGMAC_STEP(0)}, {0}};
    switch (fault) {
    case 0: agents[1].kind = 6; break;
    case 1: agents[2].kind = SIGMAC_MERGE_ARITH; break;
    case 2: agents[2].steps = &ahead; break;
    case 3: agents[2].step_count = 0; break;
    case 4: agents[1].kind = SIGMAC_STREAMER_IN; break;
    case 5: agents[4].steps = agents[2].steps; break;
    case 6: connections[4].output = 0; break;
    case 7: connections[4].output = 2; break;
    case 8: connections[5].to = 6; break;
    case 9: connections[5].rows = 0; break;
    }
}

static void sigmac_refusals(void)
{
    new_images(5, 8);
    freia_aipo_copy(wanted, got);
    REFUSED(freia_mppa_launch(0, 1, 1, 0, 0, a, got));
    for (fault = 0; fault < 10; fault++)
        REFUSED(load_top_hat(3, spoil));
    OK(load_top_hat(2, NULL));
    REFUSED(freia_mppa_launch(0, 1, 1, 0, 0, a, got));
    OK(load_top_hat(3, NULL));
    REFUSED(freia_mppa_launch(0, 1, 0, 0, 0, a));
    REFUSED(freia_mppa_launch(0, 1, 1, 0, 0, noise(16, 4, 5), got));
    OK(freia_sim_set(FREIA_SIM_MPPA_CLUSTERS, 1) | freia_sim_set(FREIA_SIM_MPPA_MEMORY, 13 * 5 * 2));
    REFUSED(freia_mppa_launch(0, 1, 1, 0, 0, a, got));
    OK(freia_sim_set(FREIA_SIM_SIGMAC_CORES, 3));
    REFUSED(load_top_hat(3, NULL));
    CHECK(same(got, wanted));
}
