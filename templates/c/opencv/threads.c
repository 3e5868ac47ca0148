/* Routines take their threads from OpenCV, so that they follow `cv::setNumThreads`. */

struct cv_task {
    void (*run)(void *context, size_t index);
    void *context;
    size_t index;
};

static void cv_run_task(void *task, size_t unused)
{
    const struct cv_task *own = task;
    (void)unused;
    own->run(own->context, own->index);
}

/* The support gives even a single task the default floating-point environment. */
static void cv_start_task(void *shared, int index)
{
    struct cv_task own = *(const struct cv_task *)shared;
    own.index = (size_t)index;
    freia_rt_parallel(1, cv_run_task, &own);
}

static FREIA_SPARE void cv_parallel(size_t count, void (*run)(void *context, size_t index), void *context)
{
    struct cv_task shared = {run, context, 0};
    if (count < 2)
        freia_rt_parallel(count, run, context);
    else
        freia_opencv_parallel((int)count, cv_start_task, &shared);
}

#define freia_rt_threads() ((size_t)freia_opencv_threads())
#define freia_rt_parallel cv_parallel
