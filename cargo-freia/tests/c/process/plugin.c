unsigned frame(void);

unsigned run(void)
{
    return frame() + VERSION;
}
