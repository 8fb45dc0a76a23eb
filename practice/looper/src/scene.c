/* Plane A holds the ground around the camera, and gets a new column or row as that moves. Plane B
   holds the backdrop. The colours change at the water line. */
#include "video.h"

enum { PLANE_COLUMNS = 64, PLANE_ROWS = 32, SHOWN_COLUMNS = 41, SHOWN_ROWS = 29, CHUNK_TILES = 16 };
enum { LINE_REGISTER = 10, NO_LINE = 255 };

static Point drawn; /* The tile at the top left of the screen. */
static int16_t ground_x, backdrop_x[3];
static const uint16_t *shown_colours;
static volatile int16_t awaits_water_line;

static const uint16_t *begin_run(int16_t column, int16_t row)
{
    COMMAND =
        at_address(PLANE_A) +
        ((uint32_t)((row & (PLANE_ROWS - 1)) << 7 | (column & (PLANE_COLUMNS - 1)) << 1) << 16);
    return &chunk_tiles[level.grid[column >> 4][row >> 4 & (ROWS - 1)]]
                       [(row & 15) << 4 | (column & 15)];
}

/* A run ends where its chunk does, and the plane's edges fall there too. */
static ALWAYS_INLINE void draw_line(int16_t column, int16_t row, int is_column)
{
    for (int16_t left = is_column ? SHOWN_ROWS : SHOWN_COLUMNS, run; left; left -= run) {
        const uint16_t *tile = begin_run(column, row);
        run = clamp(CHUNK_TILES - ((is_column ? row : column) & 15), 1, left);
        is_column ? (row += run) : (column += run);
        int16_t count = run - 1;
        do
            DATA = *tile, tile += is_column ? CHUNK_TILES : 1;
        while (--count != -1);
    }
}

static void draw_ground(Point camera)
{
    int16_t right = (camera.x >> 3) - drawn.x, down = wrapped((camera.y & -8) - drawn.y * 8) >> 3;
    if (right) {
        set_register(STEP_REGISTER, 2 * PLANE_COLUMNS);
        for (int16_t step = toward(right, 1); right; right -= step) {
            drawn.x += step;
            draw_line(step > 0 ? drawn.x + SHOWN_COLUMNS - 1 : drawn.x, drawn.y, 1);
        }
        set_register(STEP_REGISTER, 2);
    }
    for (int16_t step = toward(down, 1); down; down -= step) {
        drawn.y += step;
        draw_line(drawn.x, step > 0 ? drawn.y + SHOWN_ROWS - 1 : drawn.y, 0);
    }
}

/* The table has an entry for each row of tiles, 32 bytes apart. */
static ALWAYS_INLINE void scroll_rows(int plane, int first, int count, int16_t x)
{
    seek(SCROLL_TABLE + 32 * first + 2 * plane);
#pragma GCC unroll 28
    for (int row = 0; row < count; row++)
        DATA = -x;
}

static void scroll(Point camera)
{
    set_register(STEP_REGISTER, 32);
    if (camera.x != ground_x)
        scroll_rows(0, 0, 28, ground_x = camera.x);
#pragma GCC unroll 3
    for (int band = 0; band < 3; band++) {
        int16_t x = camera.x >> looks.parallax[band];
        if (x != backdrop_x[band])
            scroll_rows(1, 10 * band, band < 2 ? 10 : 8, backdrop_x[band] = x);
    }
    set_register(STEP_REGISTER, 2);
    COMMAND = WRITE_VERTICAL_SCROLL;
    DATA = camera.y;
}

static void cycle(uint16_t *colours)
{
    for (uint16_t *three = colours + CYCLING; three < colours + 32; three += 16) {
        uint16_t last = three[2];
        three[2] = three[1];
        three[1] = three[0];
        three[0] = last;
    }
}

static void show_colours(const uint16_t *colours)
{
    if (colours != shown_colours)
        copy_to_video(WRITE_COLOURS, shown_colours = colours, COLOURS);
}

void cross_water_line(void)
{
    if (awaits_water_line) {
        awaits_water_line = 0;
        set_register(LINE_REGISTER, NO_LINE);
        show_colours(looks.wet_colours);
    }
}

void show_scene(const Game *game)
{
    scroll(game->camera);
    draw_ground(game->camera);
    if (looks.cycle_frames && !(game->frame & (looks.cycle_frames - 1))) {
        cycle(looks.colours);
        cycle(looks.wet_colours);
        shown_colours = 0;
    }
    int line = level.water_y - game->camera.y;
    show_colours(line > 1 ? looks.colours : looks.wet_colours);
    if (level.style.has_water) {
        awaits_water_line = line > 1 && line < SCREEN_HEIGHT - 1;
        set_register(LINE_REGISTER, awaits_water_line ? line - 1 : NO_LINE);
    }
}

void start_scene(const Game *game)
{
    shown_colours = 0, awaits_water_line = 0;
    ground_x = backdrop_x[0] = backdrop_x[1] = backdrop_x[2] = -1;
    drawn = (Point){game->camera.x >> 3, (game->camera.y >> 3) - SHOWN_ROWS};
    COMMAND = WRITE_VERTICAL_SCROLL;
    DATA_PAIR = 0;
    show_scene(game);
}
