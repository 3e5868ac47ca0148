#include <stdio.h>

int measure(void);

int main(void)
{
    printf("%d\n", measure());
    return 0;
}
