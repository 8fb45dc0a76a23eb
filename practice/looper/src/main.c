/* The cartridge: its vectors and header, the pad, and the loop that runs once a frame. */
#include "video.h"

enum { LIVES = 3, PAUSE_FRAMES = 60, DISPLAY_OFF = 0x34, DISPLAY_ON = 0x74 };
enum { LINE_VECTOR = 28, BLANK_VECTOR = 30 };

/* At the start of RAM, where the integration's data.json expects it. To choose a level, the host
   writes `zone` and `seed`, sets `loading`, and runs frames until that is 0 again. */
static volatile struct {
    uint32_t seed;
    uint16_t zone, loading, lives, x, y, start_x, goal_x, frame;
    uint16_t camera_x, camera_y, berries, doors, dying;
} shared __attribute__((section(".shared")));

static Game game __attribute__((section(".game"))); /* The tests know where it is. */
static volatile int16_t is_blank;

static void wait_for_vertical_blank(void)
{
    for (is_blank = 0; !is_blank;)
        wait_for_interrupt();
}

static void prepare_frame(void)
{
    draw_status(&game, shared.lives);
    draw_actors(&game);
    shared.x = pixels(game.hero.x);
    shared.y = pixels(game.hero.y);
    shared.frame = game.frame;
    shared.camera_x = game.camera.x, shared.camera_y = game.camera.y;
    shared.berries = game.hero.berries;
    shared.doors = game.doors;
    shared.dying = game.status == DYING;
}

static void show_frame(void)
{
    show_sprites();
    show_pose();
    show_scene(&game);
    show_card(&game);
}

static NEVER_INLINE void load(void)
{
    static const uint8_t registers[] = {
        [0] = 0x14 /* an interrupt at the water line */,
        [MODE_REGISTER] = DISPLAY_OFF,
        [2] = PLANE_A >> 10,
        [3] = WINDOW >> 10,
        [4] = PLANE_B >> 13,
        [5] = SPRITE_TABLE >> 9,
        [10] = 0xFF,
        [11] = 2 /* each row of tiles scrolls by itself */,
        [12] = 0x81 /* 320 wide */,
        [13] = SCROLL_TABLE >> 10,
        [STEP_REGISTER] = 2,
        [16] = 0x01 /* planes of 64 x 32 tiles */,
        [18] = 0,
    };
    for (unsigned number = 0; number < sizeof registers; number++)
        set_register(number, registers[number]);
    generate_level(shared.zone, shared.seed);
    start_game(&game);
    load_looks(shared.zone, shared.seed);
    start_status(shared.zone, shared.seed);
    start_sprites();
    start_actors(&game);
    start_scene(&game);
    shared.start_x = level.start.x, shared.goal_x = level.goal_x;
    prepare_frame();
    set_register(MODE_REGISTER, DISPLAY_ON);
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
    if (game.status == FINISHED && ++shared.seed == FIRST_ACT_SEED + ACTS) {
        shared.seed = FIRST_ACT_SEED;
        shared.zone = shared.zone + 1 < WILD ? shared.zone + 1 : 0;
    }
    if (shared.lives == 0)
        shared.lives = LIVES;
    shared.loading = 1;
}

static void __attribute__((noreturn)) reset(void)
{
    wake_console();
    shared.zone = 0;
    shared.seed = FIRST_ACT_SEED;
    shared.lives = LIVES;
    shared.loading = 1;
    for (;;) {
        if (shared.loading)
            load();
        wait_for_vertical_blank();
        show_frame();
        step_game(&game, read_pad());
        prepare_frame();
        if (game.status >= FINISHED)
            after_ending();
    }
}

static void __attribute__((interrupt_handler)) ignore(void) {}

static void __attribute__((interrupt_handler)) at_line(void)
{
    cross_water_line();
}

static void __attribute__((interrupt_handler)) at_blank(void)
{
    is_blank = 1;
}

static const Header header __attribute__((section(".header"), used)) = {
    {STACK, reset, [2 ... LINE_VECTOR - 1] = ignore, at_line, ignore, at_blank,
     [BLANK_VECTOR + 1 ... 63] = ignore},
    HEADER_FIELDS("LOOPER"),
};
