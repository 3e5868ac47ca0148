/* Stages, and the lines that join them. */

FR_SETUP void *fr_take(fr_plan *plan, size_t bytes)
{
    void *taken = plan->free;
    plan->free += bytes = (bytes + 7) / 8 * 8;
    return memset(taken, 0, bytes);
}

FR_SETUP fr_line *fr_add_line(fr_plan *plan, fr_role role, int32_t bits, int32_t a, int32_t b)
{
    fr_line *line = fr_take(plan, sizeof *line);
    line->spec.role = role, line->spec.bits = bits, line->spec.a = a, line->spec.b = b;
    line->next = plan->lines;
    return plan->lines = line;
}

/* A line that holds `value` everywhere. */
FR_SETUP fr_line *fr_constant_line(fr_plan *plan, int32_t bits, int32_t value)
{
    fr_line *line;
    for (line = plan->lines; line; line = line->next)
        if (line->spec.role == FR_VALID && line->spec.bits == bits && line->spec.a == value
            && line->spec.b == value)
            return line;
    return fr_add_line(plan, FR_VALID, bits, value, value);
}

/* A stage runs once it is appended, which is after its ports are set. */
FR_SETUP fr_stage *fr_new_stage(fr_plan *plan, fr_runner *run, int32_t reads, int32_t writes)
{
    fr_stage *stage = fr_take(plan, sizeof *stage);
    int32_t i;
    stage->port = fr_take(plan, (size_t)(reads + writes) * sizeof *stage->port);
    stage->run = run, stage->reads = reads, stage->writes = writes;
    for (i = 0; i < reads + writes; i++)
        stage->port[i].rows = FR_BLOCK;
    return stage;
}

FR_SETUP void fr_append(fr_plan *plan, fr_stage *stage)
{
    ptrdiff_t rows = 0;
    int32_t i;
    for (i = 0; i < stage->reads; i++) {
        fr_port *port = &stage->port[i];
        fr_stage *writer = port->line->writer;
        port->up = port->dy, port->down = port->dy + fr_max(port->rows - FR_BLOCK, 0);
        port->wait = fr_max(port->dy + port->rows - FR_BLOCK, 0);
        /* A reflected row may be as far on the other side. */
        if (port->pad >= FR_REFLECT) {
            port->wait = port->down = fr_max(-port->up, port->down);
            port->up = -port->down;
        }
        stage->lag = fr_max(stage->lag, (writer ? writer->lag : 0) + port->wait);
        port->line->last_reader = stage;
    }
    for (; i < stage->reads + stage->writes; i++)
        stage->port[i].line->writer = stage;
    while (i--)
        rows += stage->port[i].rows;
    plan->most_rows = fr_max(plan->most_rows, rows + FR_BLOCK);
    stage->previous = plan->last;
    *(plan->last ? &plan->last->next : &plan->first) = stage;
    plan->last = stage;
    plan->stages++;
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

static void fr_run_copy(fr_plan *plan, fr_stage *stage, char **row, ptrdiff_t y)
{
    bool saved = stage->early && (y < plan->top || y >= plan->bottom);
    memcpy(row[1], saved ? fr_saved_row(plan, stage, y) : row[0],
        (size_t)(plan->width * stage->port->line->spec.bits + 7) / 8);
}

static void fr_run_store(fr_plan *plan, fr_stage *stage, char **row, ptrdiff_t y)
{
    ptrdiff_t size = stage->port->line->spec.bits / 8, left = plan->left * size;
    (void)y;
    memcpy(row[1] + left, row[0] + left, (size_t)(plan->right * size - left));
}

FR_SETUP fr_line *fr_copy(fr_plan *plan, fr_line *line)
{
    fr_stage *stage = fr_new_stage(plan, fr_run_copy, 1, 1);
    stage->port->line = line;
    return fr_yield(plan, stage, line->spec.bits);
}

/* Points a port at a line, or at a copy of it where the line cannot have the margins asked for. */
FR_SETUP void fr_read(fr_plan *plan, fr_port *port, fr_line *line, ptrdiff_t dy, ptrdiff_t reach,
    int64_t pad)
{
    if (reach) {
        while (line->spec.role != FR_RING || (line->reach && line->pad != pad))
            line = line->copy ? line->copy : (line->copy = fr_copy(plan, line));
        line->pad = pad;
        line->reach = fr_max(line->reach, reach);
    }
    if ((dy || port->rows > FR_BLOCK) && pad < FR_REPLICATE) {
        port->filler = fr_constant_line(plan, line->spec.bits, (int32_t)pad);
        plan->most_reach = fr_max(plan->most_reach, reach);
    }
    port->line = line, port->dy = dy, port->reach = reach, port->pad = pad;
}

/* A stage of `op` whose first port has all the rows of a grid over `line`. */
FR_SETUP fr_stage *fr_new_window_stage(fr_plan *plan, const fr_op *op, fr_runner *run, int32_t reads,
    fr_line *line, fr_grid grid, int64_t pad)
{
    fr_stage *stage = fr_new_stage(plan, run, reads, 1);
    stage->by_block = true;
    stage->kernel = plan->job->isa.kernel[op->kernel[0]];
    stage->call.k = plan->job->k + op->k;
    stage->port->rows = grid.height + FR_BLOCK - 1;
    fr_read(plan, stage->port, line, -grid.y, fr_max(grid.x, grid.width - 1 - grid.x), pad);
    return stage;
}
