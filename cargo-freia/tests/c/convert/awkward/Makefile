CFLAGS = -std=c89 -pedantic -Wall -Wextra -Werror
program: cases.o main.o
	$(CC) -o $@ $^
