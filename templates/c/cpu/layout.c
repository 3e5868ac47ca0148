/* When each stage runs, and where its rows are. */

/* Runs each stage as late as its readers allow, so that rows wait in as few lines as possible,
 * and on only the rows that they need. */
FR_SETUP void fr_schedule(fr_plan *plan)
{
    fr_stage *stage;
    fr_line *line;
    int32_t i;
    for (line = plan->lines; line; line = line->next)
        line->due = line->spec.role == FR_OUTPUT || line->spec.role >= FR_SUM ? line->writer->lag : PTRDIFF_MAX;
    for (stage = plan->last; stage; stage = stage->previous) {
        ptrdiff_t due = PTRDIFF_MAX, above = 0, below = 0;
        for (i = stage->reads; i < stage->reads + stage->writes; i++) {
            line = stage->port[i].line;
            due = fr_min(due, line->due), above = fr_max(above, line->above), below = fr_max(below, line->below);
        }
        if (!stage->early && due != PTRDIFF_MAX)
            stage->lag = due;
        stage->first = fr_max(plan->top - above, 0);
        stage->last = fr_min(plan->bottom + below, plan->job->height) - 1;
        /* A history starts no higher than the image, whose first row is not made any sooner. */
        if (stage->has_history)
            stage->warm_up = fr_min(stage->warm_up, stage->first + stage->port[1].dy);
        else
            above += stage->warm_up;
        stage->first -= stage->warm_up;
        for (i = 0; i < stage->reads; i++) {
            const fr_port *port = &stage->port[i];
            line = port->line;
            if (line->spec.role == FR_HISTORY)
                continue;
            line->oldest = fr_max(line->oldest, stage->lag - port->up);
            line->kept |= port->dy || port->extra || stage->warm_up;
            if (line->writer == stage)
                continue;
            line->due = fr_min(line->due, stage->lag - port->wait);
            line->above = fr_max(line->above, above - port->up);
            line->below = fr_max(line->below, below + port->down);
        }
    }
}

static uint64_t fr_reserve_bytes(uint64_t *used, int64_t bytes)
{
    uint64_t at = *used;
    *used += (uint64_t)fr_round(bytes);
    return at;
}

/* How many entries of a line's table share a row of memory. */
static ptrdiff_t fr_sharing(const fr_line *line)
{
    return line->spec.role == FR_HISTORY ? FR_GROUP : 1;
}

/* An input needs no memory. An output has a row for what a band makes beyond its own rows. */
FR_SETUP void fr_place_line(const fr_plan *plan, fr_line *line, uint64_t *used)
{
    const fr_job *job = plan->job;
    const int64_t bits = line->spec.bits, reach = line->spec.role == FR_CONSTANT ? plan->most_reach : line->reach;
    line->margin = reach ? fr_round(reach * bits / 8 + (bits == 1) + FR_SPARE_MARGIN) : 0;
    /* Rows are an odd number of cache lines apart, so that a column does not crowd one cache set. */
    line->pitch = (fr_round(fr_round_width(plan->width) * bits / 8) + 2 * line->margin) | FR_ODD_PITCH;
    line->depth = !line->image || (line->spec.role == FR_OUTPUT && !job->pass->is_pointwise);
    if (line->spec.role == FR_RING)
        line->depth = fr_clamp(line->oldest - line->writer->lag, 0, job->height) + job->block;
    else if (line->spec.role == FR_HISTORY)
        line->depth = FR_GROUP * line->spec.a;
    else if (line->spec.role == FR_WEIGHTS)
        line->depth = fr_min(job->k[line->spec.a + 1], job->height);
    else if (line->spec.role >= FR_SUM)
        line->pitch = line->spec.role == FR_HISTOGRAM ? 4 * FR_BINS : FR_VECTOR_BYTES;
    if (!line->image)
        line->table_at = fr_reserve_bytes(used, (line->depth + job->block + line->extra) * (int64_t)FR_SIZE(fr_pointer));
}

static bool fr_is_transient(const fr_line *line)
{
    return line->spec.role == FR_RING && line->oldest == line->writer->lag && !line->kept;
}

/* The bytes of a vector of pixels. */
static ptrdiff_t fr_vector_bytes(const fr_plan *plan, const fr_line *line)
{
    return plan->job->isa.lanes * (line->spec.bits >> 3);
}

/* Gives every line and stage its place, and returns the bytes that the band needs. A line that is
 * read as soon as it is written passes its memory on, which keeps it in the first-level cache. */
FR_SETUP uint64_t fr_lay_out(fr_plan *plan)
{
    const ptrdiff_t block = plan->job->block;
    uint64_t used = (uint64_t)fr_round(plan->free - (char *)plan);
    fr_line *line, *freed = NULL, **link;
    fr_stage *stage;
    int32_t i;
    for (line = plan->lines; line; line = line->next) {
        fr_place_line(plan, line, &used);
        if (!fr_is_transient(line))
            line->rows_at = fr_reserve_bytes(&used, (int64_t)line->depth * line->pitch / fr_sharing(line));
    }
    for (stage = plan->first; stage; stage = stage->next) {
        int64_t pitch = stage->port[stage->reads].line->pitch;
        stage->memory_at = fr_reserve_bytes(&used, stage->own_rows * pitch + stage->bytes);
        for (i = stage->reads + stage->writes - 1; i >= 0; i--) {
            fr_port *port = &stage->port[i];
            int64_t entry = FR_SIZE(fr_pointer);
            line = port->line;
            entry += line->is_ragged ? entry + fr_vector_bytes(plan, line) : 0;
            port->list_at = fr_reserve_bytes(&used, (block + port->extra) * entry);
            if (!fr_is_transient(line))
                continue;
            if (i >= stage->reads) {
                for (link = &freed; *link; link = &(*link)->freed)
                    if ((*link)->spec.bits == line->spec.bits && (*link)->margin == line->margin)
                        break;
                line->rows_at = *link ? (*link)->rows_at : fr_reserve_bytes(&used, (int64_t)block * line->pitch);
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
