/* When each stage runs, and where its rows are. */

/* Runs each stage as late as its readers allow, so that rows wait in as few lines as possible,
 * and on only the rows that they need. */
FR_SETUP void fr_schedule(fr_plan *plan)
{
    ptrdiff_t bottom = plan->job->height - 1;
    fr_stage *stage;
    fr_line *line;
    int32_t i;
    for (line = plan->lines; line; line = line->next) {
        bool sink = line->spec.role == FR_OUTPUT || line->spec.role >= FR_SUM;
        line->due = sink ? line->writer->lag : PTRDIFF_MAX;
        line->first = plan->top, line->last = plan->bottom - 1;
    }
    for (stage = plan->last; stage; stage = stage->previous) {
        ptrdiff_t due = PTRDIFF_MAX, halo = 0;
        stage->first = plan->top, stage->last = plan->bottom - 1;
        for (i = stage->reads; i < stage->reads + stage->writes; i++) {
            line = stage->port[i].line;
            due = fr_min(due, line->due), halo = fr_max(halo, line->halo);
            stage->first = fr_min(stage->first, line->first);
            stage->last = fr_max(stage->last, line->last);
        }
        if (!stage->early && due != PTRDIFF_MAX)
            stage->lag = due;
        /* A history starts no higher than the image, whose first row is not made any sooner. */
        if (stage->whole)
            stage->warm_up = fr_min(stage->warm_up, stage->first + stage->port[1].dy);
        stage->first -= stage->warm_up;
        for (i = 0; i < stage->reads; i++) {
            const fr_port *port = &stage->port[i];
            ptrdiff_t first = stage->first + port->up + (stage->whole ? stage->warm_up : 0);
            ptrdiff_t last = stage->last + port->down;
            line = port->line;
            if (line->spec.role == FR_HISTORY)
                continue;
            line->due = fr_min(line->due, stage->lag - port->wait);
            line->oldest = fr_max(line->oldest, stage->lag - port->up);
            line->first = fr_min(line->first, fr_max(first, 0));
            line->last = fr_max(line->last, fr_min(last, bottom));
            line->halo = fr_max(line->halo, halo + stage->halo + port->reach);
            line->kept |= port->dy || port->rows != FR_BLOCK || stage->warm_up;
        }
    }
}

static uint64_t fr_reserve_bytes(uint64_t *used, int64_t bytes)
{
    uint64_t at = *used;
    *used += (uint64_t)fr_round(bytes);
    return at;
}

/* Rows are an odd number of cache lines apart, so that a column does not crowd one cache set. */
static void fr_shape(const fr_plan *plan, fr_line *line, ptrdiff_t reach)
{
    int64_t bits = line->spec.bits;
    line->margin = reach ? fr_round(reach * bits / 8 + 32) : 0;
    line->pitch = (fr_round(fr_round(plan->width) * bits / 8) + 2 * line->margin) | 64;
}

FR_SETUP void fr_place_line(const fr_plan *plan, fr_line *line, uint64_t *used)
{
    ptrdiff_t height = plan->job->height, rows = 1, entries = 1;
    fr_shape(plan, line, line->spec.role == FR_VALID ? plan->most_reach : line->reach);
    line->depth = line->spec.role != FR_INPUT;
    if (line->spec.role == FR_RING) {
        rows = line->depth = fr_clamp(line->oldest - line->writer->lag, 0, height) + FR_BLOCK;
    } else if (line->spec.role == FR_HISTORY) {
        line->depth = line->spec.a, rows = FR_BLOCK * line->depth;
    } else if (line->spec.role == FR_VALID) {
        line->depth = line->spec.a == line->spec.b ? 1 : 2;
    } else if (line->spec.role == FR_WEIGHTS) {
        line->depth = fr_min(plan->job->k[line->spec.a + 1], height);
        rows = height;
    } else if (line->spec.role >= FR_SUM) {
        line->pitch = line->spec.role == FR_HISTOGRAM ? 4 * FR_BINS * FR_HISTOGRAMS : FR_VECTOR_BYTES;
    } else if (line->spec.role == FR_INPUT && line->spec.b) {
        rows = height;
    }
    while (entries < rows)
        entries *= 2;
    line->mask = (size_t)entries - 1;
    line->table_at = fr_reserve_bytes(used, entries * (int64_t)sizeof(char *));
}

static bool fr_is_transient(const fr_line *line)
{
    return line->spec.role == FR_RING && line->oldest == line->writer->lag && !line->kept;
}

/* Gives every line and stage its place, and returns the bytes that the tile needs. A line that is
 * read as soon as it is written passes its memory on, which keeps it in the first-level cache. */
FR_SETUP uint64_t fr_lay_out(fr_plan *plan)
{
    uint64_t used = plan->job->plan_bytes;
    fr_line *line, *freed = NULL, **link;
    fr_stage *stage;
    int32_t i;
    for (line = plan->lines; line; line = line->next) {
        fr_place_line(plan, line, &used);
        if (!fr_is_transient(line))
            line->rows_at = fr_reserve_bytes(&used, (int64_t)(line->depth + line->overruns) * line->pitch);
    }
    for (stage = plan->first; stage; stage = stage->next) {
        int64_t pitch = stage->port[stage->reads].line->pitch;
        stage->memory_at = fr_reserve_bytes(&used, stage->rows * pitch + stage->bytes);
        for (i = stage->reads + stage->writes - 1; i >= 0; i--) {
            line = stage->port[i].line;
            if (!fr_is_transient(line))
                continue;
            if (i >= stage->reads) {
                for (link = &freed; *link; link = &(*link)->freed)
                    if ((*link)->spec.bits == line->spec.bits && (*link)->margin == line->margin)
                        break;
                line->rows_at = *link ? (*link)->rows_at
                                      : fr_reserve_bytes(&used, FR_BLOCK * line->pitch);
                if (*link)
                    *link = (*link)->freed;
            } else if (line->last_reader == stage) {
                line->last_reader = NULL;
                line->freed = freed;
                freed = line;
            }
        }
    }
    /* A kernel may load a vector that starts in the margin of the last row. */
    return used + 2 * FR_VECTOR_BYTES;
}

/* The sum of the weights that fall inside the image, or 1 for a sum of 0. */
FR_SETUP int32_t fr_weight(const fr_plan *plan, const fr_grid *grid, ptrdiff_t x, ptrdiff_t y)
{
    ptrdiff_t i, j;
    int32_t total = 0;
    for (j = fr_max(0, grid->y - y); j < grid->height && y + j - grid->y < plan->job->height; j++)
        for (i = fr_max(0, grid->x - x); i < grid->width && x + i - grid->x < plan->width; i++)
            total += fr_get(grid->weights, 32, j * grid->width + i);
    return total ? total : 1;
}

/* The rows and columns away from the border all have the same weights. */
FR_SETUP void fr_fill_weights(const fr_plan *plan, fr_line *line)
{
    const fr_grid grid = fr_grid_of(plan->job, plan->job->k + line->spec.a);
    const ptrdiff_t right = grid.width - 1 - grid.x, below = grid.height - 1 - grid.y;
    ptrdiff_t height = plan->job->height, x, y, next;
    int32_t bits = line->spec.bits;
    char *row = line->begin - line->pitch;
    for (y = 0; y < height; line->table[y++] = row)
        if (y <= grid.y || y >= height - below) {
            row += line->pitch;
            for (x = 0; x < plan->width; x = next) {
                next = x == grid.x ? fr_max(x + 1, plan->width - right) : x + 1;
                fr_set(row, bits, x, next, fr_weight(plan, &grid, x, y));
            }
            fr_set(row, bits, plan->width, fr_round(plan->width), 1);
        }
}

FR_SETUP void fr_start_line(fr_plan *plan, fr_line *line)
{
    fr_line_spec spec = line->spec;
    char *rows = (char *)plan + line->rows_at;
    size_t entry;
    line->table = (char **)(void *)((char *)plan + line->table_at);
    line->cursor = line->begin = rows + line->margin;
    line->end = line->begin + line->depth * line->pitch;
    /* Rows that are read before they are made share the memory that is written last. */
    for (entry = 0; entry <= line->mask; entry++)
        line->table[entry] = spec.role == FR_VALID ? line->begin : line->end - line->pitch;
    if (spec.role == FR_INPUT || spec.role == FR_OUTPUT) {
        const freia_rt_image *image = &plan->job->view[spec.a].image;
        for (entry = 0; spec.b && entry < (size_t)plan->job->height; entry++)
            line->table[entry] = image->rows[entry >> spec.b];
        if (!spec.b)
            line->table = (char **)image->rows;
        line->mask = SIZE_MAX;
        line->offset = (ptrdiff_t)image->row_offset + plan->x * (spec.bits / 8);
        if (line->overruns && spec.role == FR_INPUT)
            memcpy(line->end, line->table[line->last_row] + line->offset, (size_t)(plan->width * (spec.bits / 8)));
    } else if (spec.role == FR_VALID) {
        fr_set(rows, spec.bits, 0, line->depth * line->pitch * 8 / spec.bits, spec.b);
        if (spec.a != spec.b)
            fr_set(line->begin, spec.bits, plan->left, plan->right, spec.a);
    } else if (spec.role == FR_HISTORY) {
        fr_set(line->table[0], spec.bits, 0, fr_round(plan->width), spec.b);
    } else if (spec.role == FR_WEIGHTS) {
        fr_fill_weights(plan, line);
    } else if (spec.role >= FR_SUM) {
        fr_set(rows, spec.bits, 0, line->pitch * 8 / spec.bits, fr_neutral(spec));
    }
}

FR_SETUP void fr_start_port(const fr_plan *plan, fr_port *port)
{
    const fr_line *line = port->line;
    int32_t odd;
    port->table = line->table, port->mask = line->mask;
    port->count = (size_t)plan->job->height;
    port->outside = port->filler ? port->filler->begin : NULL;
    for (odd = 0; odd < 2; odd++)
        port->offset[odd] = line->offset + port->dx[odd] * (line->spec.bits / 8);
    if (line->spec.role == FR_OUTPUT || (line->spec.role == FR_VALID && line->depth == 2)) {
        port->low = plan->top, port->count = (size_t)(plan->bottom - plan->top);
        port->outside = line->end - line->pitch;
    } else if (line->spec.role == FR_HISTORY) {
        port->low = PTRDIFF_MIN / 4, port->count = PTRDIFF_MAX / 2;
    }
}

static int64_t fr_fetch_share(const fr_stage *stage)
{
    bool on_bits = stage->port->line->spec.bits == 1 && stage->port[stage->reads].line->spec.bits == 1;
    return !stage->kernel || stage->whole || (stage->run && !stage->fetches) || on_bits ? 0 : 4;
}

static fr_line *fr_next_image(fr_line *line, bool outputs)
{
    while (line && line->spec.role != FR_INPUT && !(outputs && line->spec.role == FR_OUTPUT))
        line = line->next;
    return line;
}

/* The processor fetches ahead only while a stage walks an image, so memory would rest while the
 * other stages compute. Instead, each stage fetches a part of the next row of some image. */
FR_SETUP void fr_share_fetches(fr_plan *plan)
{
    int64_t bytes = 0, shares = 0, done = 0;
    fr_stage *stage;
    fr_line *line;
    bool outputs, has_colour = false;
    for (stage = plan->first; stage; stage = stage->next)
        shares += fr_fetch_share(stage);
    /* A single stage would fetch the output that it is walking anyway. */
    outputs = shares > 4;
    for (line = fr_next_image(plan->lines, outputs); line; line = fr_next_image(line->next, outputs))
        bytes += plan->width * (line->spec.bits / 8), has_colour |= line->spec.bits >= 24;
    /* A few stages cannot fetch such wide pixels as fast as the processor does by itself. */
    if (has_colour && 8 * bytes > 3 * shares * plan->width)
        return;
    line = fr_next_image(plan->lines, outputs);
    for (stage = plan->first; stage && line; stage = stage->next)
        if (fr_fetch_share(stage)) {
            int64_t left = plan->width * (line->spec.bits / 8) - done;
            int64_t part = fr_round(bytes * fr_fetch_share(stage) / shares + 1);
            part = 2 * left < 3 * part ? left : part;
            stage->fetched = line, stage->fetch_from = done;
            stage->call.pace = (part * 64 + plan->width - 1) / plan->width;
            bytes -= part, shares -= fr_fetch_share(stage), done += part;
            if (part == left)
                line = fr_next_image(line->next, outputs), done = 0;
        }
}

/* Fills in a plan that is laid out, and saves the rows that other bands will overwrite. */
FR_SETUP void fr_start(fr_plan *plan)
{
    fr_stage *stage;
    fr_line *line;
    ptrdiff_t i, y;
    for (line = plan->lines; line; line = line->next)
        fr_start_line(plan, line);
    fr_share_fetches(plan);
    for (stage = plan->first; stage; stage = stage->next) {
        stage->memory = (char *)plan + stage->memory_at;
        stage->call.table = plan->job->table;
        stage->call.width = plan->width, stage->call.height = plan->job->height;
        stage->call.top = plan->top, stage->call.bottom = plan->bottom;
        stage->call.right = plan->left ? 0 : plan->right;
        for (i = 0; i < FR_BLOCK; i++)
            stage->call.ahead[i] = (uintptr_t)plan;
        stage->inner_first = PTRDIFF_MIN, stage->inner_last = PTRDIFF_MAX;
        for (i = 0; i < stage->reads + stage->writes; i++) {
            fr_port *port = &stage->port[i];
            fr_start_port(plan, port);
            y = port->low - port->dy;
            stage->inner_first = fr_max(stage->inner_first, y);
            stage->inner_last = fr_min(stage->inner_last, y + (ptrdiff_t)port->count - port->rows - port->line->overruns);
        }
        line = stage->port->line;
        for (y = stage->first; stage->early && y <= stage->last; y++)
            if (y < plan->top || y >= plan->bottom)
                memcpy(fr_saved_row(plan, stage, y), line->table[y] + line->offset,
                    (size_t)plan->width * (size_t)(line->spec.bits / 8));
    }
}
