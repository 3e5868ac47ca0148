# Surface inspection for a conveyor belt. Set FREIA to the folder of a FREIA installation, unless
# the compiler brings its own.
CC = gcc
CFLAGS = -O2 -std=c99 -Wall -Wextra
CPPFLAGS = -Iinclude -DGRAIN_SIZE=2 $(FREIA:%=-I%/include)
LDLIBS = $(FREIA:%=-L%/lib -lfreia)

LIBRARY = $(patsubst %.c,%.o,$(wildcard lib/*.c))
PROGRAM = $(patsubst %.c,%.o,$(wildcard src/*.c))

inspect: $(PROGRAM) libsurface.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

libsurface.a: $(LIBRARY)
	$(AR) rcs $@ $^

%.o: %.c
	$(CC) $(CFLAGS) $(CPPFLAGS) -MMD -MP -c -o $@ $<

clean:
	rm -f inspect libsurface.a */*.o */*.d

.PHONY: clean
-include $(wildcard */*.d)
