/* Turns the tables of a pass into stages. */

/* Whether each pixel of an input is read only by the kernel that stores over it, just before. With other
 * stages, a band may need rows that another one stores. */
FR_SETUP bool fr_is_read_as_stored(const fr_job *job, int32_t input)
{
    const fr_pass *pass = job->pass;
    const fr_use *use = pass->use;
    const fr_op *op;
    int32_t i;
    for (op = pass->op; op < pass->op + pass->ops; op++) {
        bool reads = false, stores = false;
        for (i = 0; i < op->reads + op->writes; i++, use++) {
            const fr_line_spec spec = pass->line[use->line];
            const bool is_input = spec.role == FR_INPUT && spec.a == input;
            if (is_input && (use->dy || use->extra || use->reach || op->group > 1))
                return false;
            reads |= is_input;
            stores |= spec.role == FR_OUTPUT
                && freia_rt_overlap(&job->view[input].image, &job->view[spec.a].image) == FREIA_SAME;
        }
        if (reads && !stores)
            return false;
    }
    return pass->ops == 1 || job->bands == 1;
}

FR_SETUP fr_line *fr_add_named_line(fr_plan *plan, fr_line_spec spec)
{
    const fr_job *job = plan->job;
    fr_line *line = fr_add_line(plan, spec.role, spec.bits, spec.a, spec.b);
    if (spec.role == FR_INPUT || spec.role == FR_OUTPUT) {
        const fr_view *view = &job->view[spec.a];
        line->image = &view->image;
        line->is_ragged = !view->padded && job->width & (job->isa.lanes - 1);
        if (view->overwritten && job->pass->stores && !fr_is_read_as_stored(job, spec.a)) {
            line = fr_copy(plan, line);
            line->writer->early = true, line->writer->own_rows = job->overhang;
        }
    } else if (spec.role == FR_VIOLATION) {
        plan->violation = line;
    }
    return line;
}

FR_SETUP void fr_add_kernel(fr_plan *plan, const fr_op *op, const fr_use *use)
{
    fr_stage *stage = fr_new_stage(plan, op->action == FR_LOCATE ? fr_run_locate : NULL, op->reads, op->writes);
    int32_t i;
    stage->kernel = plan->job->isa.kernel[op->kernel[0]];
    stage->call.k = plan->job->k + op->k;
    stage->cost = op->cost, stage->group = op->group, stage->alignment = op->alignment;
    stage->has_history = op->action == FR_COLUMN, stage->warm_up = op->history;
    for (i = 0; i < op->reads + op->writes; i++) {
        fr_line **line = &plan->named[use[i].line];
        if (!*line)
            *line = fr_add_named_line(plan, plan->job->pass->line[use[i].line]);
        fr_read(plan, stage, i, *line, use[i]);
    }
    fr_append(plan, stage);
}

/* Spares the kernel that only copies a line to an image, if the line's writer can write the image instead. */
FR_SETUP bool fr_store_directly(fr_plan *plan, const fr_use *use)
{
    fr_line *const line = plan->named[use[0].line], *const image = plan->named[use[1].line], **link;
    fr_stage *const writer = line->writer;
    int32_t i, names = 0;
    /* A stage that takes no steps passes on a line that others may read. */
    for (i = 0; i < plan->job->pass->lines; i++)
        names += plan->named[i] == line;
    if (!writer || names > 1 || line->last_reader || (image->is_ragged && writer->run))
        return false;
    writer->port[writer->reads].line = image, image->writer = writer;
    for (link = &plan->lines; *link != line; link = &(*link)->next)
        continue;
    *link = line->next;
    return true;
}

FR_SETUP void fr_build(fr_plan *plan)
{
    const fr_pass *pass = plan->job->pass;
    const fr_use *use = pass->use;
    const fr_op *op;
    int32_t i;
    plan->named = fr_take(plan, (size_t)pass->lines * FR_SIZE(fr_pointer));
    for (i = 0; i < pass->lines; i++)
        if (pass->line[i].role != FR_RING)
            plan->named[i] = fr_add_named_line(plan, pass->line[i]);
    for (op = pass->op; op < pass->op + pass->ops; use += op->reads + op->writes, op++)
        switch (op->action) {
#ifdef FR_USES_MORPH
        case FR_ERODE:
        case FR_DILATE:
            plan->named[use[1].line] = fr_morph(plan, op, plan->named[use->line]);
            break;
#endif
#ifdef FR_USES_MEDIAN
        case FR_MEDIAN:
            plan->named[use[1].line] = fr_median(plan, op, plan->named[use->line]);
            break;
#endif
#ifdef FR_USES_BOXES
        case FR_BOX:
            plan->named[use[1].line] = fr_box(plan, op->kernel[0], plan->named[use->line], plan->job->k + op->k,
                use->pad, pass->line[use[1].line].bits);
            break;
#endif
#ifdef FR_USES_RUNS
        case FR_GRID_MIN:
        case FR_GRID_MAX:
            plan->named[use[1].line] = fr_grid_extreme(plan, op, use);
            break;
#endif
#ifdef FR_USES_DOTS
        case FR_GRID_DOTS:
            plan->named[use[1].line] = fr_dots(plan, op->kernel[0], plan->named[use->line], plan->job->k + op->k,
                use->pad, pass->line[use[1].line].bits);
            break;
#endif
#ifdef FR_USES_GRID
        case FR_GRID_MEDIAN:
        case FR_GRID_SUM:
            plan->named[use[1].line] = fr_grid_window(plan, op, use);
            break;
#endif
#ifdef FR_USES_HISTOGRAM
        case FR_COUNT:
            fr_histogram(plan, plan->named[use->line], plan->named[use[1].line]);
            break;
#endif
#ifdef FR_USES_MEAN
        case FR_GRID_MEAN:
            plan->named[use[1].line] = fr_mean(plan, op, use);
            break;
#endif
        default:
            if (op->action != FR_STORE || !fr_store_directly(plan, use))
                fr_add_kernel(plan, op, use);
        }
}

/* No less than fr_build takes. */
FR_SETUP uint64_t fr_plan_bytes(const fr_job *job)
{
    /* A stage of the driver's own may need a copy of its input, some constants, and a line to write. */
    const size_t copy = FR_STAGE_BYTES(2) + FR_LINE_BYTES, own_stage = FR_STAGE_BYTES(4) + copy + 4 * FR_LINE_BYTES;
    const fr_pass *pass = job->pass;
    const fr_use *use = pass->use;
    uint64_t bytes = FR_SIZE(fr_plan) + FR_TAKEN((size_t)pass->lines * FR_SIZE(fr_pointer));
    const fr_op *op;
    int32_t i;
    for (i = 0; i < pass->lines; i++)
        bytes += FR_LINE_BYTES + (pass->line[i].role == FR_INPUT ? copy : 0);
    for (op = pass->op; op < pass->op + pass->ops; op++) {
        bytes += op->action < FR_LOCATE ? FR_STAGE_BYTES(op->reads + op->writes) : own_stage;
        for (i = 0; i < op->reads + op->writes; i++, use++)
            bytes += (use->reach ? copy : 0) + (use->dy || use->extra ? FR_LINE_BYTES : 0);
        /* A second stage, and up to 256 bytes for each tap. */
        if (op->action >= FR_GRID_MIN)
            bytes += own_stage + (uint64_t)(job->k[op->k + 1] + 2) * (uint64_t)job->k[op->k] * 256;
#ifdef FR_USES_MORPH
        if (op->action == FR_ERODE || op->action == FR_DILATE)
            bytes += fr_most_stages(job, op) * (FR_STAGE_BYTES(10) + FR_LINE_BYTES);
#endif
    }
    return bytes;
}
