/* The tasks of a routine, and the state of its OpenCV recorders. */

RT_PRIVATE void **freia_rt_hold_recorders(void (*destroy)(void *list))
{
    freia_rt_slot *slots = freia_rt_hold_slots();
    if (!slots)
        return NULL;
    slots[RT_SLOT_RECORDERS].destroy = destroy;
    return &slots[RT_SLOT_RECORDERS].value;
}

RT_PRIVATE void freia_rt_release_recorders(void)
{
    freia_rt_release_slots();
}

RT_PUBLIC void freia_rt_parallel(size_t count, void (*task)(void *context, size_t index), void *context)
{
    freia_rt_float_state floats;
    size_t index;
    /* Workers start after this, and so inherit the default too. */
    freia_rt_begin_default_floats(&floats);
    if (count < 2 || !rt_share_tasks(count, task, context))
        for (index = 0; index < count; index++)
            task(context, index);
    freia_rt_end_default_floats(&floats);
}
