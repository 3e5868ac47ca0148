/* Fills in a plan that is laid out. */

/* Adds a row of the grid to the sums of its columns, or takes it away. */
static void fr_weigh_row(uint32_t *column, const fr_grid *grid, bool counts, ptrdiff_t j, int32_t sign)
{
    int32_t i;
    for (i = 0; j >= 0 && j < grid->height && i < grid->width; i++)
        column[i] += (uint32_t)sign * (uint32_t)(counts ? 1 : fr_get(grid->weights, 32, j * grid->width + i));
}

/* The sum of the weights that fall inside the image, or 1 for a sum of 0. The rows and the columns
 * away from the border all have the same. */
FR_SETUP void fr_fill_weights(const fr_plan *plan, const fr_line *line)
{
    const fr_grid grid = fr_grid_of(plan->job, plan->job->k + line->spec.a);
    const ptrdiff_t right = grid.width - 1 - grid.x;
    uint32_t column[127] = {0}, total;
    ptrdiff_t x, y, next;
    for (y = 1; y <= line->depth; y++)
        fr_weigh_row(column, &grid, line->spec.b, grid.y + y, 1);
    for (y = 0; y < line->depth; y++) {
        fr_weigh_row(column, &grid, line->spec.b, grid.y - y, 1);
        fr_weigh_row(column, &grid, line->spec.b, grid.y + line->depth - y, -1);
        for (total = 0, x = 0; x < fr_min(right, plan->width); x++)
            total += column[grid.x + 1 + x];
        for (x = 0; x < plan->width; x = next) {
            total += x <= grid.x ? column[grid.x - x] : 0;
            total -= plan->width - x <= right ? column[grid.x + plan->width - x] : 0;
            next = x == grid.x ? fr_max(x + 1, plan->width - right) : x + 1;
            fr_set(line->table[y], line->spec.bits, x, next, total ? (int32_t)total : 1);
        }
        fr_set(line->table[y], line->spec.bits, plan->width, fr_round_width(plan->width), 1);
    }
}

FR_SETUP void fr_start_line(fr_plan *plan, fr_line *line)
{
    const fr_line_spec spec = line->spec;
    const ptrdiff_t shift = spec.role == FR_HISTORY ? 2 : 0, rows = line->depth >> shift;
    char *const memory = (char *)plan + line->rows_at;
    ptrdiff_t entry;
    line->begin = memory + line->margin;
    if (line->image)
        return;
    line->table = (char **)(void *)((char *)plan + line->table_at);
    for (entry = 0; entry < line->depth; entry++)
        line->table[entry] = line->begin + (entry >> shift) * line->pitch;
    for (; entry < line->depth + plan->job->block + line->extra; entry++)
        line->table[entry] = line->table[entry - line->depth];
    if (spec.role == FR_WEIGHTS)
        fr_fill_weights(plan, line);
    else if (spec.role != FR_RING)
        fr_set(memory, spec.bits, 0, rows * line->pitch * 8 / spec.bits,
            spec.role == FR_HISTORY ? spec.b : spec.role == FR_CONSTANT ? spec.a : fr_neutral(spec));
}

FR_SETUP void fr_start_port(fr_plan *plan, fr_stage *stage, int32_t at)
{
    fr_port *port = &stage->port[at];
    const fr_line *line = port->line;
    const fr_role role = line->spec.role;
    const bool has_any_row = role == FR_HISTORY || role >= FR_CONSTANT || (role == FR_RING && line->writer == stage);
    port->list = (char **)(void *)((char *)plan + port->list_at);
    port->lists = line->image || role == FR_WEIGHTS || port->dx[0] != port->dx[1];
    port->low = role == FR_OUTPUT ? plan->top : 0;
    port->high = role == FR_OUTPUT ? plan->bottom : plan->job->height;
    if (has_any_row && !port->filler)
        port->low = PTRDIFF_MIN, port->high = PTRDIFF_MAX;
    port->slot = port->lists ? 0 : fr_modulo(stage->call.y + port->dy, line->depth);
    stage->rows[at].offset = port->dx[0] * (line->spec.bits >> 3);
}

/* A kernel ends a ragged row with a vector that overlaps the one before, unless that has changed its input. */
FR_SETUP void fr_plan_tails(const fr_plan *plan, fr_stage *stage)
{
    const fr_job *job = plan->job;
    bool is_ragged = false, overlaps = plan->width > job->isa.lanes && stage->alignment && !(plan->width & (stage->alignment - 1));
    int32_t i;
    for (i = 0; i < stage->reads + stage->writes; i++) {
        const fr_line *line = stage->port[i].line;
        is_ragged |= line->is_ragged && !stage->run;
        overlaps &= !line->image || !job->view[line->spec.a].overwritten;
    }
    stage->copies_tails = is_ragged && !overlaps;
    stage->call.end = (plan->width + (is_ragged ? 0 : job->isa.lanes - 1)) & -job->isa.lanes;
    stage->call.ragged_end = is_ragged && overlaps ? plan->width : 0;
}

static int64_t fr_fetch_share(const fr_stage *stage)
{
    const bool on_bits = stage->port->line->spec.bits == 1 && stage->port[stage->reads].line->spec.bits == 1;
    return stage->fetches && !stage->has_history && !on_bits;
}

static bool fr_is_fetched(const fr_line *line, fr_role role)
{
    return line->spec.role == role && line->image->stride;
}

/* The processor fetches ahead only while a stage walks an image, so memory would rest while the
 * other stages compute. Instead, each stage fetches a part of the next rows of some image: a cache line
 * for each vector at most, and inputs first. */
FR_SETUP void fr_share_fetches(fr_plan *plan)
{
    const int64_t most = 64 * plan->width / plan->job->isa.lanes;
    int64_t bytes = 0, shares = 0, done;
    fr_stage *stage;
    fr_line *line;
    int role;
    for (stage = plan->first; stage; stage = stage->next)
        shares += fr_fetch_share(stage);
    /* A single stage would fetch what it is walking anyway. */
    if (shares < 2)
        return;
    for (line = plan->lines; line; line = line->next)
        bytes += fr_is_fetched(line, FR_INPUT) || fr_is_fetched(line, FR_OUTPUT) ? fr_row_bytes(plan, line) : 0;
    stage = plan->first;
    for (role = FR_INPUT; role <= FR_OUTPUT; role++)
        for (line = plan->lines; line; line = line->next)
            for (done = 0; stage && fr_is_fetched(line, (fr_role)role) && done < fr_row_bytes(plan, line); stage = stage->next)
                if (fr_fetch_share(stage)) {
                    int64_t left = fr_row_bytes(plan, line) - done, part = fr_round(bytes / shares + 1);
                    part = fr_min(2 * left < 3 * part ? left : part, most);
                    stage->fetched = line, stage->fetch_from = done;
                    stage->call.pace = (part * 64 + plan->width - 1) / plan->width;
                    stage->call.pitch = line->image->stride;
                    bytes -= part, shares--, done += part;
                }
}

/* Also saves the rows that other bands will overwrite. */
FR_SETUP void fr_start(fr_plan *plan)
{
    const fr_job *job = plan->job;
    fr_stage *stage;
    fr_line *line;
    ptrdiff_t y;
    int32_t i;
    for (line = plan->lines; line; line = line->next)
        fr_start_line(plan, line);
    if (job->height > 2 * job->block)
        fr_share_fetches(plan);
    for (stage = plan->first; stage; stage = stage->next) {
        fr_call *call = &stage->call;
        stage->memory = (char *)plan + stage->memory_at;
        fr_plan_tails(plan, stage);
        call->table = job->table, call->ahead = (uintptr_t)plan;
        call->y = stage->first - stage->group;
        call->width = plan->width, call->height = job->height, call->top = plan->top, call->bottom = plan->bottom;
        for (i = 0; i < stage->reads + stage->writes; i++)
            fr_start_port(plan, stage, i);
        line = stage->port->line;
        for (y = stage->first; stage->early && y <= stage->last; y++)
            if (y < plan->top || y >= plan->bottom)
                memcpy(fr_saved_row(plan, stage, y), freia_rt_row(line->image, (size_t)y), (size_t)fr_row_bytes(plan, line));
    }
}
