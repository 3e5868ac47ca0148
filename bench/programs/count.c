/* A QEMU plug-in that counts the guest's instructions. At exit it prints, for each block that QEMU
 * translated, how many instructions ran in it and its function, if the program itself has that.
 * Debian ships no header for plug-ins, so the few functions are declared here. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef uint64_t plugin_id;
struct qemu_plugin_tb;
struct qemu_plugin_insn;
void qemu_plugin_register_vcpu_tb_trans_cb(plugin_id, void (*)(plugin_id, struct qemu_plugin_tb *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *, void (*)(unsigned, void *), int, void *);
void qemu_plugin_register_atexit_cb(plugin_id, void (*)(plugin_id, void *), void *);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *, size_t);
const char *qemu_plugin_insn_symbol(const struct qemu_plugin_insn *);

int qemu_plugin_version = 1;

static struct block {
    uint64_t length, runs;
    const char *function;
    struct block *next;
} *blocks;

static void on_run(unsigned processor, void *block) { (void)processor, ((struct block *)block)->runs++; }

static void on_translation(plugin_id id, struct qemu_plugin_tb *code)
{
    const char *function = qemu_plugin_insn_symbol(qemu_plugin_tb_get_insn(code, 0));
    struct block *block = malloc(sizeof *block);

    (void)id;
    *block = (struct block){qemu_plugin_tb_n_insns(code), 0, function ? function : "(libraries)", blocks};
    blocks = block;
    qemu_plugin_register_vcpu_tb_exec_cb(code, on_run, 0, block);
}

static void report(plugin_id id, void *unused)
{
    (void)id, (void)unused;
    for (struct block *it = blocks; it; it = it->next)
        fprintf(stderr, "%" PRIu64 " %s\n", it->length * it->runs, it->function);
}

int qemu_plugin_install(plugin_id id, const void *info, int argc, char **argv)
{
    (void)info, (void)argc, (void)argv;
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    qemu_plugin_register_atexit_cb(id, report, NULL);
    return 0;
}
