# Each object gets its compiler and its flags in another way. A test fills in the compiler's path.
TOP = ..
HERE = $(dir $(firstword $(MAKEFILE_LIST)))$(filter freia-support/%,$(MAKEFILE_LIST))
include $(TOP)/rules.mk
CC = GCC_PATH $(EXTRA)
EARLY := @echo early; gcc $(EARLY_FLAGS)

all: program pathed.o
program: main.o libparts.a
	gcc -o $@ main.o -L. -lparts -lfreia 2>&1
libparts.a: spelt.o early.o lazy.o nested.o
	$(AR) rc $@ $^

spelt.o: spelt.c
	gcc -M spelt.c >/dev/null; gcc `echo -DSTEP=2` -c spel*.c
early.o: early.c
	$(EARLY) -std=c89 -pedantic-errors -Werror -c $<
lazy.o: EXTRA = -DBASE=4
lazy.o: lazy.c
	$(CC) -c $<
nested.o: nested/nested.c
	$(MAKE) --no-print-directory -C nested -f nested.mk CC=$(CC)
	cp nested/$@ .
pathed.o: pathed.c
	GCC_PATH -c $<
main.o: main.c
	cc -c $(HERE)$<

freia-support/%::
	@echo no rule for $@
