/* Wraps the function CALL. Its call number $FAILING does its work, and then reports a failure. */
#include <stdlib.h>

#define JOIN(prefix, name) prefix##name
#define NAMED(prefix, name) JOIN(prefix, name)

/* Each such function takes at most five integers or pointers. */
int NAMED(__real_, CALL)(void *, void *, void *, void *, void *);

int NAMED(__wrap_, CALL)(void *a, void *b, void *c, void *d, void *e)
{
    static int calls;
    int status = NAMED(__real_, CALL)(a, b, c, d, e);
    return ++calls == atoi(getenv("FAILING")) ? -1 : status;
}
