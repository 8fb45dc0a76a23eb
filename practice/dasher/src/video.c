/* Plane B holds the backdrop. Plane A is as tall as a level and 32 cells wide, and gets a new column
   as the camera moves. Everything else is a sprite. */
#include "video.h"

#include "art.h" /* Written by art/header.py. */
#include "console.h"

enum { SPRITE_TABLE = 0xB800, SCROLL_TABLE = 0xBC00, PLANE_A = 0xC000, PLANE_B = 0xE000 };
enum { CELL_TILES = 0, SPRITE_TILES = 128, BACKDROP_TILES = 512 };
enum { TERRAIN_PALETTE = 1 << 13, SPRITE_PALETTE = 2 << 13, MIRRORED = 1 << 11 };
enum { DISPLAY_OFF = 0x24, DISPLAY_ON = 0x64 };
enum { WIDTH = 320, HEIGHT = 224, HERO_X = 104, HERO_Y = 144, PLANE_COLUMNS = 32 };

static Point camera;
static int first_column; /* Plane A holds this column of the level, and the next 31. */
static int sprite_count;

static void load_tiles(int first, const uint32_t *rows, int count)
{
    seek(first * 32);
    for (int row = 0; row < count * 8; row++)
        DATA_PAIR = rows[row];
}

static void draw_column(int column)
{
    if (column < 0 || column >= level.columns)
        return;
    set_register(STEP_REGISTER, 128); /* One row of the plane. */
    for (int half = 0; half < 2; half++) {
        seek(PLANE_A + (column & (PLANE_COLUMNS - 1)) * 4 + half * 2);
        for (int row = 0; row < ROWS; row++) {
            int tile = TERRAIN_PALETTE + CELL_TILES + level.cells[column][row] * 4 + half * 2;
            DATA = tile;
            DATA = tile + 1;
        }
    }
    set_register(STEP_REGISTER, 2);
}

/* (x, y) is the middle of the sprite's bottom edge, on the screen. */
static void draw_sprite(int picture, int x, int y, int mirrored)
{
    const Picture *art = &pictures[picture];
    if (x < -32 || x > WIDTH + 32 || y < 0 || y > HEIGHT + 32)
        return;
    DATA = 128 + y - art->height * 8;
    DATA = (art->width - 1) << 10 | (art->height - 1) << 8 | ++sprite_count;
    DATA = SPRITE_PALETTE | (mirrored ? MIRRORED : 0) | (SPRITE_TILES + art->tile);
    DATA = 128 + x - art->width * 4;
}

static void draw_clock(int frame)
{
    int tens = 0, ones = 0;
    for (int left = TIME_LIMIT - frame + 59; left >= 60;)
        if (left >= 600)
            left -= 600, tens++;
        else
            left -= 60, ones++;
    draw_sprite(PICTURE_CLOCK, 16, 24, 0);
    draw_sprite(PICTURE_DIGIT_0 + tens, 30, 24, 0);
    draw_sprite(PICTURE_DIGIT_0 + ones, 39, 24, 0);
}

static void draw_hero(const Game *game)
{
    int x = pixels(game->x) - camera.x, y = pixels(game->y) - camera.y + 1, picture = PICTURE_STAND;
    int travel = (game->faces_left ? -game->x : game->x) >> 12;
    if (game->pose == CHARGING)
        draw_sprite(PICTURE_PUFF_0 + (game->frame >> 2 & 1), x + (game->faces_left ? 18 : -18), y, 0);
    if (game->pose >= ROLLING)
        picture = PICTURE_BALL_0 + (game->frame >> (game->pose == CHARGING ? 0 : 2) & 3);
    else if (!game->grounded)
        picture = PICTURE_SOAR;
    else if (game->pose == CROUCHING)
        picture = PICTURE_CROUCH;
    else if (game->vx)
        picture = PICTURE_RUN_0 + (travel & 3);
    draw_sprite(picture, x, y, game->faces_left);
}

static void draw_object(const Game *game, int index)
{
    const Object *object = &level.objects[index];
    Point at = object_at(object, game->frame);
    int x = at.x - camera.x, y = at.y - camera.y, age = game->frame - game->popped_at;
    if (object->kind >= FERRY) {
        draw_sprite(PICTURE_PLATFORM, x - 12, y + 16, 0);
        draw_sprite(PICTURE_PLATFORM, x + 12, y + 16, 1);
    } else if (!is_beaten(game, index)) {
        int picture = object->kind == SPIKY ? PICTURE_SPIKY_0 : PICTURE_WALKER_0;
        int goes_left = object_at(object, game->frame + 2).x < at.x;
        draw_sprite(picture + (game->frame >> 3 & 1), x, y + 1, goes_left);
    } else if (index == game->popped && age < 16) {
        draw_sprite(PICTURE_PUFF_0 + (age >> 3), x, y, 0);
    }
}

static int clamp(int value, int low, int high)
{
    return value < low ? low : value > high ? high : value;
}

/* It eases to the hero's height, and through a jump waits until the hero nears the screen's edge. */
static void follow(const Game *game)
{
    int y = pixels(game->y), top = camera.y;
    if (game->grounded)
        top += (y - HERO_Y - top + 4) >> 3;
    camera.x = clamp(pixels(game->x) - HERO_X, 0, level.columns * CELL - WIDTH);
    camera.y = clamp(clamp(top, y - 176, y - 56), 0, ROWS * CELL - HEIGHT);
}

void show_frame(const Game *game)
{
    follow(game);
    seek(SCROLL_TABLE);
    DATA = -camera.x;
    DATA = -(camera.x >> 2);
    COMMAND = WRITE_VERTICAL_SCROLL;
    DATA = camera.y;
    DATA = camera.y >> 4;

    seek(SPRITE_TABLE);
    sprite_count = 0;
    draw_clock(game->frame);
    draw_hero(game);
    for (int index = 0; index < level.object_count; index++)
        if (level.objects[index].x > camera.x - 160 && level.objects[index].x < camera.x + WIDTH + 32)
            draw_object(game, index);
    DATA_PAIR = 0; /* An off-screen sprite with no link ends the list. */
    DATA_PAIR = 1;

    int wanted = (camera.x >> 4) - 5;
    while (first_column < wanted)
        draw_column(first_column++ + PLANE_COLUMNS);
    while (first_column > wanted)
        draw_column(--first_column);
}

void show_level(int zone, const Game *game)
{
    static const uint8_t registers[] = {
        [0] = 0x04, [MODE_REGISTER] = DISPLAY_OFF, [2] = PLANE_A >> 10, [4] = PLANE_B >> 13,
        [5] = SPRITE_TABLE >> 9, [10] = 0xFF, [12] = 0x81 /* 320 wide */, [13] = SCROLL_TABLE >> 10,
        [STEP_REGISTER] = 2, [16] = 0x11 /* planes of 64 x 64 tiles */, [18] = 0,
    };
    const ZoneArt *art = zone_art[zone];
    for (unsigned number = 0; number < sizeof registers; number++)
        set_register(number, registers[number]);
    COMMAND = WRITE_COLOURS;
    for (int colour = 0; colour < 48; colour++)
        DATA = art->colours[colour];
    load_tiles(CELL_TILES, art->cells[0], CELL_KINDS * 4);
    load_tiles(SPRITE_TILES, sprite_tiles, sizeof sprite_tiles / 32);
    load_tiles(BACKDROP_TILES, art->backdrop_tiles, art->backdrop_tile_count);
    seek(PLANE_B);
    for (int row = 0; row < 32; row++)
        for (int column = 0; column < 64; column++)
            DATA = BACKDROP_TILES + art->backdrop[row * 32 + (column & 31)];

    camera.y = pixels(game->y) - HERO_Y;
    first_column = -5 - PLANE_COLUMNS;
    show_frame(game);
    set_register(MODE_REGISTER, DISPLAY_ON);
}
