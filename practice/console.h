/* The Mega Drive's hardware, as both cartridges use it. */
#ifndef CONSOLE_H
#define CONSOLE_H

#include <stdint.h>

#define VERSION (*(volatile uint8_t *)0xA10001)
#define PAD_DATA (*(volatile uint8_t *)0xA10003)
#define PAD_CONTROL (*(volatile uint8_t *)0xA10009)
#define VIDEO_LOCK (*(volatile uint32_t *)0xA14000)
#define DATA (*(volatile uint16_t *)0xC00000)
#define DATA_PAIR (*(volatile uint32_t *)0xC00000)
#define CONTROL (*(volatile uint16_t *)0xC00004)
#define COMMAND (*(volatile uint32_t *)0xC00004)
#define WRITE_COLOURS 0xC0000000u
#define WRITE_VERTICAL_SCROLL 0x40000010u

enum { MODE_REGISTER = 1, STEP_REGISTER = 15 };

/* The console boots only a cartridge whose header begins with its maker's name. */
typedef struct {
    void (*vectors[64])(void);
    char console[16], owner[16], titles[96], serial[14];
    uint16_t checksum; /* Filled in by the build. */
    char devices[16];
    uint32_t rom[2], ram[2];
    char unused[64], regions[16];
} Header;

#define STACK ((void (*)(void))0xFFFE00)
#define BLANKS "              "
#define TITLE(name) name BLANKS BLANKS BLANKS
/* What follows the vectors. `name` has six letters. */
#define HEADER_FIELDS(name) \
    "SEGA GENESIS    ", "SONIC-AGENTS MIT", TITLE(name) TITLE(name), "GM " name "  -00", 0, \
    "J " BLANKS, {0, ROM_SIZE - 1}, {0xFF0000, 0xFFFFFF}, BLANKS BLANKS BLANKS BLANKS "        ", \
    "U " BLANKS

static inline void wake_console(void)
{
    if (VERSION & 15)
        VIDEO_LOCK = 0x53454741; /* Later consoles lock the video chip until they see this word. */
    PAD_CONTROL = 0x40;
}

/* A halt is cheaper to emulate than a busy loop. */
static inline void wait_for_interrupt(void)
{
    __asm__ volatile("stop #0x2300" ::: "cc", "memory");
}

/* With `select` 0x40: C, B, right, left, down and up. With 0: Start and A, in place of C and B. */
static inline int read_buttons(int select)
{
    PAD_DATA = select;
    __asm__ volatile("nop; nop");
    return ~PAD_DATA;
}

/* With the bits of each game.h: down, left and right as the pad gives them, and then any jump. */
static inline int read_pad(void)
{
    int main_row = read_buttons(0x40);
    int second_row = read_buttons(0);
    int jump = (main_row & 0x30) || (second_row & 0x10);
    return (main_row & 0x0E) | (jump ? 0x10 : 0);
}

static inline void set_register(int number, int value)
{
    CONTROL = 0x8000 | number << 8 | value;
}

/* The command to write to the video chip's memory there. */
static inline uint32_t at_address(uint32_t address)
{
    return 0x40000000u | (address & 0x3FFF) << 16 | address >> 14;
}

static inline void seek(uint32_t address)
{
    COMMAND = at_address(address);
}

#endif
