# Firmware for QEMU's mps2-an385, with no C library. It keeps to the instructions of a Cortex-M0.
CC = cargo freia cc --cc arm-none-eabi-gcc
CPU = cortex-m0
CFLAGS = -mcpu=$(CPU) -mthumb -Os -Wall -Wextra -ffreestanding -ffunction-sections -fdata-sections
LDFLAGS = -nostdlib -T board.ld -Wl,--gc-sections

firmware.elf: main.o motion.o board.o board.ld
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) -lgcc

main.o motion.o board.o: board.h motion.h

run: firmware.elf
	qemu-system-arm -M mps2-an385 -display none -chardev stdio,id=out -semihosting-config enable=on,chardev=out -kernel $<

clean:
	rm -f firmware.elf *.o

.PHONY: run clean
