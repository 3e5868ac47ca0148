/* Streams the rows of a band through its stages, a block at a time. */

/* Row y of a line, which is inside the image. */
static char *fr_find_row(const fr_plan *plan, const fr_line *line, ptrdiff_t y)
{
    if (line->image)
        return freia_rt_row(line->image, (size_t)y >> line->spec.b);
    if (line->spec.role == FR_WEIGHTS)
        return line->table[fr_max(fr_min(y, plan->job->k[line->spec.a + 3]), y + line->depth - plan->job->height)];
    return line->table[fr_modulo(y, line->depth)];
}

/* Lists the `count` rows of a port for the block from y. */
FR_SETUP void fr_list_rows(const fr_plan *plan, const fr_port *port, ptrdiff_t y, ptrdiff_t count)
{
    const fr_line *line = port->line;
    const ptrdiff_t stagger = (port->dx[1] - port->dx[0]) * (line->spec.bits >> 3);
    ptrdiff_t i, at = y + port->dy;
    for (i = 0; i < count; i++, at++) {
        char *row;
        if (at >= port->low && at < port->high)
            row = port->lists ? fr_find_row(plan, line, at) : line->table[port->slot + i];
        else if (port->filler || line->spec.role == FR_OUTPUT)
            row = (port->filler ? port->filler : line)->begin;
        else
            row = fr_find_row(plan, line, fr_locate(port->pad, at, plan->job->height));
        port->list[i] = row + ((y + i) & 1 ? stagger : 0);
    }
}

/* Finds a stage's rows for its call, which has moved down by `advance`. */
static inline void fr_aim(const fr_plan *plan, fr_stage *stage, ptrdiff_t advance)
{
    const ptrdiff_t y = stage->call.y, count = stage->call.rows;
    fr_port *port = stage->port, *const end = port + stage->reads + stage->writes;
    fr_rows *rows = stage->rows;
    for (; port < end; port++, rows++) {
        const fr_line *line = port->line;
        const ptrdiff_t first = y + port->dy, length = count + port->extra;
        const bool is_inside = first >= port->low && first + length <= port->high;
        if (!port->lists) {
            ptrdiff_t slot = line->depth > 1 ? port->slot + advance : 0;
            while (slot >= line->depth)
                slot -= line->depth;
            port->slot = slot, rows->row = line->table + slot;
            if (is_inside)
                continue;
        }
        rows->row = port->list;
        if (is_inside && line->image && line->image->stride && !line->spec.b && port->dx[0] == port->dx[1]) {
            const ptrdiff_t stride = line->image->stride;
            char *const row = freia_rt_row(line->image, (size_t)first), **const list = port->list;
            ptrdiff_t i;
            for (i = 0; i < length; i++)
                list[i] = row + i * stride;
        } else {
            fr_list_rows(plan, port, y, length);
        }
    }
}

/* Copies fewer than 16 bytes, or up to 15 of them twice. A call of memcpy would take longer. */
static inline void fr_copy_bytes(char *to, const char *from, ptrdiff_t bytes)
{
    ptrdiff_t at;
    if (bytes >= 16) {
        for (at = 0; at < bytes - 16; at += 16)
            memcpy(to + at, from + at, 16);
        memcpy(to + bytes - 16, from + bytes - 16, 16);
    } else if (bytes >= 8) {
        memcpy(to, from, 8), memcpy(to + bytes - 8, from + bytes - 8, 8);
    } else if (bytes >= 4) {
        memcpy(to, from, 4), memcpy(to + bytes - 4, from + bytes - 4, 4);
    } else {
        to[0] = from[0], to[bytes >> 1] = from[bytes >> 1], to[bytes - 1] = from[bytes - 1];
    }
}

/* Copies the ends of an image's ragged rows to vectors that `tail` then finds, or back from them. */
FR_SETUP void fr_move_tails(const fr_plan *plan, const fr_stage *stage, int32_t at, fr_rows *tail, bool is_back)
{
    const fr_port *port = &stage->port[at];
    const fr_rows image = stage->rows[at];
    const ptrdiff_t room = plan->job->block + port->extra, count = stage->call.rows + port->extra;
    const ptrdiff_t size = fr_vector_bytes(plan, port->line);
    const ptrdiff_t start = stage->call.end * (port->line->spec.bits >> 3);
    const ptrdiff_t bytes = fr_row_bytes(plan, port->line) - start;
    char **const list = port->list + room, *vector = (char *)(list + room);
    ptrdiff_t i;
    tail->row = list, tail->offset = -start;
    for (i = 0; i < count; i++, vector += size) {
        list[i] = vector;
        if (is_back)
            fr_copy_bytes(FR_ROW(image, i) + start, vector, bytes);
        else if (at < stage->reads)
            fr_copy_bytes(vector, FR_ROW(image, i) + start, bytes);
    }
}

/* Runs a kernel on the whole vectors of some images' ragged rows, and then on copies of the rest. */
FR_SETUP void fr_run_ragged(const fr_plan *plan, fr_stage *stage)
{
    const int32_t ports = stage->reads + stage->writes;
    fr_rows *const tail = stage->rows + ports;
    fr_call call = stage->call;
    int32_t i;
    stage->kernel(stage->rows, &call);
    for (i = 0; i < ports; i++)
        if (stage->port[i].line->is_ragged)
            fr_move_tails(plan, stage, i, &tail[i], false);
        else
            tail[i] = stage->rows[i];
    call.x = call.end, call.end += plan->job->isa.lanes;
    stage->kernel(tail, &call);
    for (i = stage->reads; i < ports; i++)
        if (stage->port[i].line->is_ragged)
            fr_move_tails(plan, stage, i, &tail[i], true);
}

/* Makes the rows that are needed of the block from y. */
static inline void fr_step(fr_plan *plan, fr_stage *stage, ptrdiff_t y)
{
    const ptrdiff_t block = plan->job->block, first = y + (fr_max(stage->first - y, 0) & -stage->group);
    fr_call *call = &stage->call;
    const ptrdiff_t advance = first - call->y;
    int32_t i;
    call->y = first;
    call->rows = fr_min(y + block - first, (stage->last + stage->group - first) & -stage->group);
    fr_aim(plan, stage, advance);
    if (stage->fetched) {
        const ptrdiff_t next = y + stage->lag + block - stage->fetched->due;
        if (next >= 0 && next + block <= call->height)
            call->ahead = (uintptr_t)freia_rt_row(stage->fetched->image, (size_t)next >> stage->fetched->spec.b)
                + (uintptr_t)stage->fetch_from;
    }
    if (stage->run)
        stage->run(plan, stage);
    else if (stage->copies_tails)
        fr_run_ragged(plan, stage);
    else
        stage->kernel(stage->rows, call);
    for (i = stage->reads; i < stage->reads + stage->writes; i++)
        if (stage->port[i].line->reach)
            fr_fill_block_margins(stage->port[i].line, stage->rows[i].row, call, plan->job->pass->channels);
}

static bool fr_has_violation(const fr_plan *plan)
{
    static const char zeros[FR_VECTOR_BYTES] = {0};
    return plan->violation && memcmp(plan->violation->begin, zeros, sizeof zeros);
}

FR_SETUP void fr_stream(fr_plan *plan)
{
    const ptrdiff_t block = plan->job->block;
    ptrdiff_t time = PTRDIFF_MAX, end = 0;
    fr_stage *stage;
    for (stage = plan->first; stage; stage = stage->next) {
        time = fr_min(time, stage->first + stage->lag);
        end = fr_max(end, stage->last + stage->lag);
    }
    for (; time <= end && !plan->misspeculated; time += block) {
        for (stage = plan->first; stage; stage = stage->next) {
            ptrdiff_t y = time - stage->lag;
            if (y + block > stage->first && y <= stage->last)
                fr_step(plan, stage, y);
        }
        plan->misspeculated = fr_has_violation(plan);
    }
}
