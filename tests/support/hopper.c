/* Hopper, a tiny Genesis platformer. hoppers.py builds it in several ways, each of which keeps its
   hero in RAM differently and has its own buttons. The scenery and its one hazard repeat every 512
   pixels. */
#include <stdint.h>

#define BYTE(address) (*(volatile uint8_t *)(address))
#define WORD(address) (*(volatile uint16_t *)(address))
#define DATA WORD(0xC00000)
#define CONTROL WORD(0xC00004)
#define WRITE(kind, address) \
    (*(volatile uint32_t *)0xC00004 = (kind) | ((address) & 0x3FFFu) << 16 | (address) >> 14)
#define VRAM 0x40000000u
#define COLOURS 0xC0000000u

enum { LEFT = 4, RIGHT = 8, B = 16, C = 32, A = 64, START = 128 };
enum { GROUND = 176, HAZARD = 400, HAZARD_WIDTH = 28, SCREEN = 320, MIDDLE = 144, START_X = 40 };
enum { TITLE, PLAYING, GAME_OVER = 5 };
enum { PLANE = 0xC000, SPRITES = 0xB800, SCROLL = 0xBC00 };

#define LEVEL BYTE(0xFF0020)
#define MODE BYTE(0xFF0021)
#define LIVES BYTE(0xFF0031)
#define HEALTH BYTE(0xFF0033)
#define CAMERA WORD(0xFF0040)
#define Y WORD(0xFF0062) /* In sixteenths of a pixel. */
#define FALL (*(volatile int16_t *)0xFF0070)
#define HELD BYTE(0xFF0072)
#define HURT BYTE(0xFF0073)
#define SHOWN_X WORD(0xFF0010) /* A copy, for a careless search to find. */

#if defined(SPLIT)
static int get_x(void) { return BYTE(0xFF0301) << 8 | BYTE(0xFF0086); }
static void set_x(int x) { BYTE(0xFF0301) = x >> 8, BYTE(0xFF0086) = x; }
#elif defined(COLUMN)
static int get_x(void) { return CAMERA + BYTE(0xFF0087); }
static void set_x(int x) { BYTE(0xFF0087) = x - CAMERA; }
#else
static int get_x(void) { return WORD(0xFF0060) >> 4; }
static void set_x(int x) { WORD(0xFF0060) = x << 4; }
#endif

static int next_pad(void)
{
    __asm__ volatile("stop #0x2300" ::: "cc", "memory");
    BYTE(0xA10003) = 0x40;
    __asm__ volatile("nop; nop");
    int pad = ~BYTE(0xA10003) & 0x3F;
    BYTE(0xA10003) = 0;
    __asm__ volatile("nop; nop");
    return pad | (~BYTE(0xA10003) & 0x30) << 2;
}

static void wait(int frames) { while (frames--) next_pad(); }

static void wait_for(int button)
{
    while (next_pad() & button) {}
    while (!(next_pad() & button)) {}
}

static void draw_scenery(uint16_t noise)
{
    WRITE(VRAM, PLANE);
    for (int cell = 0; cell < 64 * 28; cell++) {
        int x = (cell & 63) << 3, is_hazard = x >= HAZARD + 8 && x < HAZARD + HAZARD_WIDTH + 8;
        noise ^= noise << 7, noise ^= noise >> 9, noise ^= noise << 8;
        DATA = cell >= 64 * 24 ? !is_hazard : noise & 7 ? 0 : 2 + (noise >> 8 & 1);
    }
}

static void show(void)
{
    SHOWN_X = get_x();
    WRITE(VRAM, SCROLL);
    DATA = -CAMERA;
    WRITE(VRAM, SPRITES);
    DATA = 128 + (Y >> 4), DATA = 0x0500, DATA = 4, DATA = 128 + get_x() - CAMERA;
}

static void begin_level(void)
{
    CAMERA = 0, Y = GROUND << 4, FALL = 0, HEALTH = 9, HURT = 0, MODE = PLAYING;
    set_x(START_X);
    draw_scenery(77 + (LEVEL << 9));
    show();
}

static void die(void)
{
#ifdef COLUMN
    CAMERA = 0; /* Before anything shows the death. */
    wait(5);
    MODE = GAME_OVER;
    draw_scenery(5);
    wait_for(START);
#else
    wait(20);
    if (!--LIVES)
        LIVES = 3;
    wait(50);
#endif
    begin_level();
}

static void play(int pad)
{
    int speed = pad & RUN ? 3 : 2, length = LENGTH + (LEVEL << 7);
    int x = get_x() + (pad & RIGHT ? speed : pad & LEFT ? -speed : 0);
    x = x < CAMERA ? CAMERA : x > length - 16 ? length - 16 : x;
    if (x - CAMERA > MIDDLE && CAMERA < length - SCREEN)
        CAMERA += speed;
    set_x(x);
    int is_at_hazard = (x & 511) >= HAZARD && (x & 511) < HAZARD + HAZARD_WIDTH;
    if (Y == GROUND << 4 && pad & ~HELD & JUMP)
        FALL = -72;
    HELD = pad;
    int was_above = Y <= GROUND << 4;
    Y += FALL, FALL += 4;
    if (was_above && Y >= GROUND << 4 && !(PITS && is_at_hazard))
        Y = GROUND << 4, FALL = 0;
    if (HURT)
        HURT--;
    else if (!PITS && is_at_hazard && Y == GROUND << 4)
        HEALTH--, HURT = 200;
    show();
    if (Y > 240 << 4 || !HEALTH)
        die();
    if (EXITS && x >= length - SCREEN + MIDDLE) {
        wait(40);
        LEVEL++;
        begin_level();
    }
}

static void __attribute__((noreturn)) reset(void)
{
    static const uint16_t registers[] = {0x8004, 0x8164, 0x8230, 0x8407, 0x855C, 0x8C81, 0x8D2F,
                                         0x8F02, 0x9001};
    static const uint16_t colours[] = {0x0A62, 0x0260, 0x0EEE, 0x000E};
    static const uint16_t rows[] = {0, 0x1111, 0x2202, 0x0120, 0x3333, 0x3333, 0x3333, 0x3333};
    BYTE(0xA10009) = 0x40;
    for (unsigned n = 0; n < sizeof registers / 2; n++)
        CONTROL = registers[n];
    WRITE(COLOURS, 0);
    for (int n = 0; n < 4; n++)
        DATA = colours[n];
    WRITE(VRAM, 0);
    for (int n = 0; n < 8 * 16; n++)
        DATA = rows[n >> 4];
    LEVEL = 0, LIVES = 3, MODE = TITLE;
    draw_scenery(9);
    wait_for(START);
    draw_scenery(11);
    wait_for(CONFIRM);
    wait(20);
    for (begin_level();; play(next_pad())) {}
}

static void __attribute__((interrupt_handler)) ignore(void) {}

static const struct {
    void (*vectors[64])(void);
    char console[240], regions[16];
} header __attribute__((section(".header"), used)) = {
    {(void (*)(void))0xFFFE00, reset, [2 ... 63] = ignore}, "SEGA GENESIS", "U"};
