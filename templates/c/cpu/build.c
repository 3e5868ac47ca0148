/* Turns the tables of a pass into stages. */

/* Whether kernels would run past the end of a view's rows. */
static bool fr_is_ragged(const fr_job *job, const fr_view *view)
{
    return !view->padded && job->width % job->isa.lanes;
}

/* Whether that is harmless: they then read pixels of the image, or write those that are stored next. */
FR_SETUP bool fr_may_overrun(const fr_job *job, fr_line_spec spec)
{
    const fr_view *view = &job->view[spec.a];
    const fr_line_spec *other = job->pass->line;
    for (; other < job->pass->line + job->pass->lines; other++)
        if (other->role == FR_INPUT && job->view[other->a].overwritten
            && freia_rt_overlap(&job->view[other->a].image, &view->image) != FREIA_APART)
            return false;
    return view->contiguous && !spec.b && job->width > job->isa.lanes;
}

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
            if (is_input && (use->dy || use->rows != FR_BLOCK || use->reach))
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
    const bool is_ragged = (spec.role == FR_INPUT || spec.role == FR_OUTPUT) && fr_is_ragged(job, &job->view[spec.a]);
    line->overruns = is_ragged && job->strips == 1 && fr_may_overrun(job, spec);
    if (line->overruns) {
        line->last_row = (spec.role == FR_INPUT ? job->height : plan->bottom) - 1;
    } else if (spec.role == FR_INPUT) {
        const fr_view *view = &job->view[spec.a];
        bool early = view->overwritten && job->pass->stores && !fr_is_read_as_stored(job, spec.a);
        if (early || is_ragged) {
            line = fr_copy(plan, line);
            line->writer->early = early;
            line->writer->rows = early ? job->overhang : 0;
        }
    } else if (spec.role == FR_OUTPUT && (job->strips > 1 || is_ragged)) {
        fr_line *output = line;
        line = fr_add_line(plan, FR_RING, spec.bits, 0, 0);
        line->copy = output;
    } else if (spec.role == FR_VIOLATION) {
        plan->violation = line;
    }
    return line;
}

FR_SETUP void fr_add_kernel(fr_plan *plan, const fr_op *op, const fr_use *use)
{
    fr_runner *run = op->action == FR_LOCATE ? fr_run_locate : op->action == FR_COUNT ? fr_run_count : NULL;
    fr_stage *stage = fr_new_stage(plan, run, op->reads, op->writes);
    int32_t i;
    stage->kernel = plan->job->isa.kernel[op->kernel[0]];
    stage->call.k = plan->job->k + op->k;
    stage->whole = op->action == FR_COLUMN;
    *(stage->whole ? &stage->warm_up : &stage->halo) = op->extent;
    for (i = 0; i < op->reads + op->writes; i++) {
        fr_line **line = &plan->named[use[i].line];
        if (!*line)
            *line = fr_add_named_line(plan, plan->job->pass->line[use[i].line]);
        stage->port[i].rows = use[i].rows;
        fr_read(plan, &stage->port[i], *line, use[i].dy, use[i].reach, use[i].pad);
    }
    fr_append(plan, stage);
    for (i = op->reads; i < op->reads + op->writes; i++)
        if (stage->port[i].line->copy) {
            fr_stage *store = fr_new_stage(plan, fr_run_store, 1, 1);
            store->port[0].line = stage->port[i].line;
            store->port[1].line = stage->port[i].line->copy;
            fr_append(plan, store);
        }
}

FR_SETUP void fr_build(fr_plan *plan)
{
    const fr_pass *pass = plan->job->pass;
    const fr_use *use = pass->use;
    const fr_op *op;
    int32_t i;
    plan->named = fr_take(plan, (size_t)pass->lines * sizeof *plan->named);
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
        case FR_BOX_ROW:
        case FR_BOX_COLUMN:
            plan->named[use[1].line] = fr_box(plan, op, use);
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
            plan->named[use[1].line] = fr_dots(plan, op, use);
            break;
#endif
#ifdef FR_USES_GRID
        case FR_GRID_MEDIAN:
        case FR_GRID_SUM:
        case FR_GRID_MEAN:
            plan->named[use[1].line] = fr_grid_window(plan, op, use);
            break;
#endif
        default:
            fr_add_kernel(plan, op, use);
        }
    plan->row = fr_take(plan, (size_t)plan->most_rows * 2 * sizeof *plan->row);
    plan->one_row = plan->row + plan->most_rows;
}

/* No less than fr_build takes. */
FR_SETUP uint64_t fr_plan_bytes(const fr_job *job)
{
    /* Enough for a use that needs a copy and a filler, or for a stage of up to ten ports. */
    const uint64_t unit = 2 * sizeof(fr_stage) + 4 * sizeof(fr_line) + 16 * sizeof(fr_port);
    uint64_t units = (uint64_t)job->pass->lines;
    const fr_op *op;
    for (op = job->pass->op; op < job->pass->op + job->pass->ops; op++) {
        units += (uint64_t)(op->reads + op->writes);
        /* A port for each row of a grid, and up to 256 bytes for each tap. */
        if (op->action >= FR_GRID_MIN)
            units += (uint64_t)(job->k[op->k + 1] + 1) * (1 + (uint64_t)job->k[op->k] * 256 / unit + 1);
        else if (op->action >= FR_BOX_ROW)
            units += 2;
#ifdef FR_USES_MORPH
        if (op->action == FR_ERODE || op->action == FR_DILATE)
            units += fr_most_stages(job, op);
#endif
    }
    return (uint64_t)fr_round((int64_t)(sizeof(fr_plan) + units * unit));
}
