/* The cartridge: its vectors and header, the pad, and the loop that runs once a frame. */
#include "video.h"

#define VERSION (*(volatile uint8_t *)0xA10001)
#define PAD_DATA (*(volatile uint8_t *)0xA10003)
#define PAD_CONTROL (*(volatile uint8_t *)0xA10009)
#define VIDEO_LOCK (*(volatile uint32_t *)0xA14000)

enum { LIVES = 3, PAUSE_FRAMES = 60 };

/* At the start of RAM, where the integration's data.json expects it. To choose a level, the host
   writes `zone` and `seed`, sets `loading`, and runs frames until that is 0 again. */
static volatile struct {
    uint32_t seed;
    uint16_t zone, loading, lives, x, y, start_x, goal_x, frame;
} shared __attribute__((section(".shared")));

static Game game;

static void wait_for_vertical_blank(void)
{
    __asm__ volatile("stop #0x2300" ::: "cc", "memory"); /* Cheaper to emulate than a busy loop. */
}

static int read_buttons(int select)
{
    PAD_DATA = select;
    __asm__ volatile("nop; nop");
    return ~PAD_DATA;
}

static int read_pad(void)
{
    int main_row = read_buttons(0x40); /* C, B, right, left, down, up */
    int second_row = read_buttons(0);  /* Start, A */
    int jump = (main_row & 0x30) || (second_row & 0x10);
    return (main_row & (PAD_DOWN | PAD_LEFT | PAD_RIGHT)) | (jump ? PAD_JUMP : 0);
}

static void publish(void)
{
    shared.x = pixels(game.x);
    shared.y = pixels(game.y);
    shared.frame = game.frame;
}

static void load(void)
{
    generate_level(shared.zone, shared.seed);
    start_game(&game);
    show_level(shared.zone, &game);
    shared.start_x = level.start.x;
    shared.goal_x = level.goal_x;
    publish();
    wait_for_vertical_blank(); /* So that the host's save state holds frame 0, whole. */
    shared.loading = 0;
}

/* An episode ends before this shows. It is for someone who plays the cartridge as a game. */
static void after_ending(void)
{
    if (game.status == DEAD)
        shared.lives--;
    for (int frame = 0; frame < PAUSE_FRAMES; frame++)
        wait_for_vertical_blank();
    if (game.status == FINISHED) {
        shared.zone = shared.zone + 1 == ZONES ? 0 : shared.zone + 1;
        shared.seed += shared.zone == 0;
    }
    if (shared.lives == 0)
        shared.lives = LIVES;
    shared.loading = 1;
}

static void __attribute__((noreturn)) reset(void)
{
    if (VERSION & 15)
        VIDEO_LOCK = 0x53454741; /* Later consoles lock the video chip until they see this word. */
    PAD_CONTROL = 0x40;
    shared.seed = shared.zone = 0;
    shared.lives = LIVES;
    shared.loading = 1;
    for (;;) {
        if (shared.loading)
            load();
        wait_for_vertical_blank();
        step_game(&game, read_pad());
        show_frame(&game);
        publish();
        if (game.status != PLAYING)
            after_ending();
    }
}

static void __attribute__((interrupt_handler)) ignore(void) {}

/* The console boots only a cartridge whose header begins with its maker's name. */
static const struct {
    void (*vectors[64])(void);
    char console[16], owner[16], titles[96], serial[14];
    uint16_t checksum; /* Filled in by the build. */
    char devices[16];
    uint32_t rom[2], ram[2];
    char unused[64], regions[16];
} header __attribute__((section(".header"), used)) = {
    {(void (*)(void))0xFFFE00, reset, [2 ... 63] = ignore},
    "SEGA GENESIS    ", "SONIC-AGENTS MIT",
    "DASHER                                          DASHER                                          ",
    "GM DASHER  -00", 0, "J               ", {0, ROM_SIZE - 1}, {0xFF0000, 0xFFFFFF},
    "                                                                ", "U               ",
};
