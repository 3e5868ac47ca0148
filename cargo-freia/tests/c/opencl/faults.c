/* Preloaded, it stands between the runtime and the driver.
 *
 * FAULT="NAME N" fails the Nth call of that function.
 * REPORT="KEY VALUE" changes what the device reports for that key.
 * SHORT_OF=BYTES has the device report that much local memory, and kernels need four times what they declare.
 * At exit it prints how many programs and buffers were made. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OUT_OF_RESOURCES = -5, DEVICE_LOCAL_SIZE = 0x1023, KERNEL_LOCAL_SIZE = 0x11b2 };

typedef void *p;

static int programs, buffers;

static int fails(const char *name)
{
    static int calls;
    const char *fault = getenv("FAULT");
    return fault && !strncmp(fault, name, strlen(name)) && ++calls == atoi(fault + strlen(name));
}

#define REAL(name) ((__typeof__(name) *)dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY), #name))
#define STATUS(name, ...) (fails(#name) ? OUT_OF_RESOURCES : REAL(name)(__VA_ARGS__))
#define OBJECT(name, ...) (fails(#name) ? *status = OUT_OF_RESOURCES, NULL : REAL(name)(__VA_ARGS__, status))

int clGetDeviceInfo(p device, unsigned key, size_t room, p to, p size)
{
    const char *report = getenv("REPORT");
    int status = REAL(clGetDeviceInfo)(device, key, room, to, size);
    char *rest;
    if (to && report && strtoul(report, &rest, 0) == key)
        *(uint64_t *)to = strtoull(rest, NULL, 0);
    if (to && key == DEVICE_LOCAL_SIZE && getenv("SHORT_OF"))
        *(uint64_t *)to = (uint64_t)atoi(getenv("SHORT_OF"));
    return status;
}

int clGetKernelWorkGroupInfo(p kernel, p device, unsigned key, size_t room, p to, p size)
{
    int status = REAL(clGetKernelWorkGroupInfo)(kernel, device, key, room, to, size);
    if (key == KERNEL_LOCAL_SIZE && getenv("SHORT_OF"))
        *(uint64_t *)to *= 4;
    return status;
}

int clBuildProgram(p program, unsigned count, p devices, p options, p notify, p data)
{
    programs++;
    return STATUS(clBuildProgram, program, count, devices, options, notify, data);
}

p clCreateBuffer(p context, uint64_t flags, size_t bytes, p host, int *status)
{
    buffers++;
    return OBJECT(clCreateBuffer, context, flags, bytes, host);
}

p clEnqueueMapBuffer(p queue, p buffer, unsigned blocks, uint64_t flags, size_t offset, size_t bytes,
    unsigned count, p events, p event, int *status)
{
    return OBJECT(clEnqueueMapBuffer, queue, buffer, blocks, flags, offset, bytes, count, events, event);
}

int clEnqueueUnmapMemObject(p queue, p buffer, p start, unsigned count, p events, p event)
{
    return STATUS(clEnqueueUnmapMemObject, queue, buffer, start, count, events, event);
}

int clEnqueueNDRangeKernel(p queue, p kernel, unsigned axes, p offset, p all, p group, unsigned count,
    p events, p event)
{
    return STATUS(clEnqueueNDRangeKernel, queue, kernel, axes, offset, all, group, count, events, event);
}

/* As when a kernel fails while it runs. */
int clWaitForEvents(unsigned count, p events)
{
    int status = REAL(clWaitForEvents)(count, events);
    return fails("clWaitForEvents") ? OUT_OF_RESOURCES : status;
}

__attribute__((destructor)) static void count(void)
{
    if (buffers)
        fprintf(stderr, "programs: %d, buffers: %d\n", programs, buffers);
}
