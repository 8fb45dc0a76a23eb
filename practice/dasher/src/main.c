/* The cartridge: its vectors and header, the pad, and the loop that runs once a frame. */
#include "console.h"
#include "video.h"

enum { LIVES = 3, PAUSE_FRAMES = 60 };

/* At the start of RAM, where the integration's data.json expects it. To choose a level, the host
   writes `zone` and `seed`, sets `loading`, and runs frames until that is 0 again. */
static volatile struct {
    uint32_t seed;
    uint16_t zone, loading, lives, x, y, start_x, goal_x, frame;
} shared __attribute__((section(".shared")));

static Game game;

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
    wait_for_interrupt(); /* So that the host's save state holds frame 0, whole. */
    shared.loading = 0;
}

/* An episode ends before this shows. It is for someone who plays the cartridge as a game. */
static void after_ending(void)
{
    if (game.status == DEAD)
        shared.lives--;
    for (int frame = 0; frame < PAUSE_FRAMES; frame++)
        wait_for_interrupt();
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
    wake_console();
    shared.seed = shared.zone = 0;
    shared.lives = LIVES;
    shared.loading = 1;
    for (;;) {
        if (shared.loading)
            load();
        wait_for_interrupt();
        step_game(&game, read_pad());
        show_frame(&game);
        publish();
        if (game.status != PLAYING)
            after_ending();
    }
}

static void __attribute__((interrupt_handler)) ignore(void) {}

static const Header header __attribute__((section(".header"), used)) = {
    {STACK, reset, [2 ... 63] = ignore}, HEADER_FIELDS("DASHER"),
};
