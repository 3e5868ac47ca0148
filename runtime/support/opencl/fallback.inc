/* Why a routine runs on the host: the setting, or a cause that is reported once. */

enum { RT_CL_TEXT_BYTES = 1024 };

/* The device is missing, unwanted or has failed, and is not used again. */
static int rt_cl_is_off;

/* Whether a cause concerns one routine or its images, or all work from now on. */
typedef enum { RT_CL_THIS_RUN, RT_CL_FOR_GOOD } rt_cl_scope;

/* Adds what fits of a formatted string. */
static void rt_cl_append(char text[RT_CL_TEXT_BYTES], const char *format, ...)
{
    const size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, RT_CL_TEXT_BYTES - used, format, arguments);
    va_end(arguments);
}

/* Returns false, for the caller to return. Only the first cause in a process is printed. */
static bool rt_cl_fall_back(rt_cl_scope scope, const char *format, ...)
{
    static int has_warned;
    char cause[RT_CL_TEXT_BYTES], line[RT_CL_TEXT_BYTES + 64];
    va_list arguments;
    if (scope == RT_CL_FOR_GOOD)
        rt_store(&rt_cl_is_off, 1);
    if (!rt_replace(&has_warned, 0, 1))
        return false;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    snprintf(line, sizeof line, "freia: OpenCL: %s; running on the host\n", cause);
    freia_rt_print_error(line);
    return false;
}

static void rt_cl_copy_trimmed(char to[RT_CL_TEXT_BYTES], const char *from)
{
    static const char spaces[] = " \t\n\v\f\r";
    size_t length;
    *to = '\0';
    rt_cl_append(to, "%s", from + strspn(from, spaces));
    for (length = strlen(to); length && strchr(spaces, to[length - 1]);)
        to[--length] = '\0';
}

/* Not tolower, which depends on the locale. */
static int rt_cl_lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

/* In any case. */
static bool rt_cl_starts_with(const char *text, const char *start)
{
    while (*start && rt_cl_lower(*text) == rt_cl_lower(*start))
        text++, start++;
    return !*start;
}

static bool rt_cl_is_word(const char *text, const char *word)
{
    return rt_cl_starts_with(text, word) && !text[strlen(word)];
}

/* The device that the environment names, or else the build. False if that is `none`. */
static bool rt_cl_wants_device(char wanted[RT_CL_TEXT_BYTES], const freia_rt_cl_program *program)
{
    const char *given = getenv("FREIA_OPENCL_DEVICE");
    rt_cl_copy_trimmed(wanted, given ? given : "");
    if (!*wanted)
        rt_cl_append(wanted, "%s", program->device);
    return !rt_cl_is_word(wanted, "none");
}
