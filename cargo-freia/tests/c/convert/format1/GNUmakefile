# Written by cargo freia convert, for a tree without a makefile. It links a program beside each file
# that defines `main`. A makefile that appears later, as from `configure`, takes its place.
ifneq ($(wildcard makefile Makefile),)
include $(firstword $(wildcard makefile Makefile))
else
OBJECTS := freia-support/build/objects
ARCHIVE := freia-support/build/libconverted.a
CC = cc

all: $(ARCHIVE)

clean:
	rm -rf $(OBJECTS) $(ARCHIVE) converted

# This file lists the members, of which one may have gone.
$(ARCHIVE): GNUmakefile
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $(filter %.o,$^)

.PHONY: all clean
.SUFFIXES:
-include $(wildcard $(OBJECTS)/*.d)

$(OBJECTS)/converted-5b2988c782.o: converted.c GNUmakefile
	@mkdir -p $(@D)
	$(CC) -O2 $(CFLAGS) $(CPPFLAGS) -MMD -MP -c converted.c -o $@
all: converted
converted: $(OBJECTS)/converted-5b2988c782.o $(ARCHIVE)
	$(CC) -O2 $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o converted
endif

freia_generated := yes
include freia-support/launch.mk