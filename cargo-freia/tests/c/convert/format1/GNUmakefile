# Written by cargo freia convert, for a tree without a makefile. It links a program beside each file
# that defines `main`. A Makefile of your own takes its place when you convert again.
FREIA_SUPPORT := freia-support
OBJECTS := $(FREIA_SUPPORT)/build/objects
ARCHIVE := $(FREIA_SUPPORT)/build/libconverted.a
CC = cc
CFLAGS = -O2
include $(FREIA_SUPPORT)/launch.mk

all: $(ARCHIVE)

clean:
	rm -rf $(OBJECTS) $(ARCHIVE) converted

$(ARCHIVE):
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcs $@ $^

.PHONY: all clean
.SUFFIXES:
-include $(wildcard $(OBJECTS)/*.d)

$(OBJECTS)/converted-5b2988c782.o: converted.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS)  $(CPPFLAGS) -MMD -MP -c converted.c -o $@
all: converted
converted: $(OBJECTS)/converted-5b2988c782.o $(ARCHIVE)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o converted
