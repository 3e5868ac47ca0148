program: cases.c main.c
	$(CC) -isystem vendor -Wall -Werror $(CFLAGS) -o $@ $^
