/* Prints `measure()` of each library that is named. It unloads the first at once, and leaves the others to `exit`. */
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **names)
{
    for (int at = 1; at < count; at++) {
        void *library = dlopen(names[at], RTLD_NOW);
        if (!library)
            return puts(dlerror());
        printf("%d\n", ((int (*)(void))dlsym(library, "measure"))());
        if (at == 1)
            dlclose(library);
    }
    return 0;
}
