/* Stages, and the lines that join them. */

/* The size of a type that holds pointers. `planner.c.j2` gives that of another machine, by the type's name. */
#ifndef FR_SIZE
#define FR_SIZE(type) sizeof(type)
#define FR_ZEROED(memory, bytes) memset(memory, 0, bytes)
#endif
typedef void *fr_pointer;

/* What the plan gives to a line, and to a stage. */
#define FR_TAKEN(bytes) (((bytes) + 7) / 8 * 8)
#define FR_LINE_BYTES FR_TAKEN(FR_SIZE(fr_line))
#define FR_STAGE_BYTES(ports) FR_TAKEN(FR_SIZE(fr_stage) + (size_t)(ports) * (FR_SIZE(fr_port) + 2 * FR_SIZE(fr_rows)))

FR_SETUP void *fr_take(fr_plan *plan, size_t bytes)
{
    void *taken = plan->free;
    plan->free += bytes = FR_TAKEN(bytes);
    return FR_ZEROED(taken, bytes);
}

FR_SETUP fr_line *fr_add_line(fr_plan *plan, fr_role role, int32_t bits, int32_t a, int32_t b)
{
    fr_line *line = fr_take(plan, FR_LINE_BYTES);
    line->spec.role = role, line->spec.bits = bits, line->spec.a = a, line->spec.b = b;
    line->next = plan->lines;
    return plan->lines = line;
}

/* A line that holds `value` everywhere. */
FR_SETUP fr_line *fr_constant_line(fr_plan *plan, int32_t bits, int32_t value)
{
    fr_line *line;
    for (line = plan->lines; line; line = line->next)
        if (line->spec.role == FR_CONSTANT && line->spec.bits == bits && line->spec.a == value)
            return line;
    return fr_add_line(plan, FR_CONSTANT, bits, value, 0);
}

/* A stage runs once it is appended, which is after its ports are set. */
FR_SETUP fr_stage *fr_new_stage(fr_plan *plan, fr_runner *run, int32_t reads, int32_t writes)
{
    const size_t ports = (size_t)(reads + writes);
    fr_stage *stage = fr_take(plan, FR_STAGE_BYTES(ports));
    stage->port = (fr_port *)(stage + 1), stage->rows = (fr_rows *)(stage->port + ports);
    stage->run = run, stage->reads = reads, stage->writes = writes;
    stage->group = stage->alignment = 1, stage->cost = 4 + 2 * reads, stage->fetches = !run;
    return stage;
}

FR_SETUP void fr_append(fr_plan *plan, fr_stage *stage)
{
    int32_t i;
    for (i = 0; i < stage->reads; i++) {
        fr_port *port = &stage->port[i];
        fr_stage *writer = port->line->writer;
        port->up = port->dy, port->down = port->dy + port->extra;
        /* A reflected row may be as far on the other side. */
        if (port->pad >= FR_REFLECT) {
            port->down = fr_max(-port->up, port->down);
            port->up = -port->down;
        }
        port->wait = fr_max(port->down, 0);
        stage->lag = fr_max(stage->lag, (writer ? writer->lag : 0) + port->wait);
        port->line->last_reader = stage;
        port->line->extra = fr_max(port->line->extra, port->extra);
    }
    for (; i < stage->reads + stage->writes; i++)
        stage->port[i].line->writer = stage;
    stage->previous = plan->last;
    *(plan->last ? &plan->last->next : &plan->first) = stage;
    plan->last = stage;
}

/* Appends a stage whose last port writes a new line, and returns that line. */
FR_SETUP fr_line *fr_yield(fr_plan *plan, fr_stage *stage, int32_t bits)
{
    fr_line *line = stage->port[stage->reads].line = fr_add_line(plan, FR_RING, bits, 0, 0);
    fr_append(plan, stage);
    return line;
}

/* Where a band keeps its copy of a row that another band overwrites. */
static char *fr_saved_row(const fr_plan *plan, const fr_stage *stage, ptrdiff_t y)
{
    ptrdiff_t index = y - stage->first - (y < plan->top ? 0 : plan->bottom - plan->top);
    return stage->memory + index * stage->port[1].line->pitch;
}

static void fr_run_copy(fr_plan *plan, fr_stage *stage)
{
    const size_t bytes = (size_t)fr_row_bytes(plan, stage->port->line);
    ptrdiff_t i, y = stage->call.y;
    for (i = 0; i < stage->call.rows; i++, y++) {
        const bool saved = stage->early && (y < plan->top || y >= plan->bottom);
        memcpy(FR_ROW(stage->rows[1], i), saved ? fr_saved_row(plan, stage, y) : FR_ROW(stage->rows[0], i), bytes);
    }
}

FR_SETUP fr_line *fr_copy(fr_plan *plan, fr_line *line)
{
    fr_stage *stage = fr_new_stage(plan, fr_run_copy, 1, 1);
    stage->port->line = line;
    return fr_yield(plan, stage, line->spec.bits);
}

/* Points a port at a line, or at a copy of it where the line cannot have the margins asked for. Only
 * a stage that is a kernel alone can read ragged rows. */
FR_SETUP void fr_read(fr_plan *plan, fr_stage *stage, int32_t at, fr_line *line, fr_use use)
{
    fr_port *port = &stage->port[at];
    while (use.reach ? line->spec.role != FR_RING || (line->reach && line->pad != use.pad)
                     : line->is_ragged && stage->run)
        line = line->copy ? line->copy : (line->copy = fr_copy(plan, line));
    if (use.reach)
        line->pad = use.pad, line->reach = fr_max(line->reach, use.reach);
    if ((use.dy || use.extra) && use.pad < FR_REPLICATE) {
        port->filler = fr_constant_line(plan, line->spec.bits, (int32_t)use.pad);
        plan->most_reach = fr_max(plan->most_reach, use.reach);
    }
    port->line = line, port->dy = use.dy, port->extra = use.extra, port->pad = use.pad;
}

/* A stage whose first port has all the rows of a grid over `line`. */
FR_SETUP fr_stage *fr_new_window_stage(fr_plan *plan, fr_runner *run, int32_t kernel, int32_t reads,
    fr_line *line, fr_grid grid, int64_t pad)
{
    fr_stage *stage = fr_new_stage(plan, run, reads, 1);
    stage->kernel = plan->job->isa.kernel[kernel];
    fr_read(plan, stage, 0, line, (fr_use){0, -grid.y, grid.height - 1, (int32_t)fr_max(grid.x, grid.width - 1 - grid.x), pad});
    return stage;
}
