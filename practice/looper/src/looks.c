/* Choosing a level's colours and pictures, and loading them. */
#include "video.h"

#include "art_tables.h" /* Written by art/header.py. */

enum { BLACK = 0, WHITE = 0xEEE, UNSEEN = WILD - FIRST_UNSEEN_ZONE };
enum { GROUND = 16, HERO = 32, THINGS = 48 }; /* Each palette's first colour. */

Looks looks;

typedef struct {
    int backdrop, texture, tree, thicket;
} Choices;

/* The video chip's own copier cannot read across a multiple of 128 KB, so a copy stops there. */
ALWAYS_INLINE void copy_to_video(uint32_t command, const void *words, int count)
{
    uint32_t source = (uint32_t)words >> 1;
    int room = 0x10000 - (source & 0xFFFF), now = count < room ? count : room;
    set_register(19, now & 255);
    set_register(20, now >> 8);
    set_register(21, source & 255);
    set_register(22, source >> 8 & 255);
    set_register(23, source >> 16 & 127);
    __asm__ volatile("" ::: "memory");
    COMMAND = command | 0x80;
    __asm__ volatile("" ::: "memory");
    for (; now < count; now++)
        DATA = ((const uint16_t *)words)[now];
}

/* `eighths` of the way from one colour to another. */
static uint16_t blend(uint16_t from, uint16_t to, int eighths)
{
    uint16_t mixed = 0;
    for (int shift = 1; shift < 12; shift += 4)
        mixed |= (times(from >> shift & 7, 8 - eighths) + times(to >> shift & 7, eighths) + 4) >>
                 3 << shift;
    return mixed;
}

static int difference(uint16_t a, uint16_t b)
{
    int sum = 0;
    for (int shift = 1; shift < 12; shift += 4)
        sum += magnitude((a >> shift & 7) - (b >> shift & 7));
    return sum;
}

static uint16_t draw_colour(Random *random)
{
    return draw(random, 0x1000) & WHITE;
}

/* One that can be seen against each band of the backdrop. */
static uint16_t draw_bold_colour(Random *random)
{
    for (;;) {
        uint16_t colour = draw_colour(random), *behind = looks.colours;
        if (difference(colour, behind[4]) > 4 && difference(colour, behind[7]) > 4 &&
            difference(colour, behind[9]) > 4)
            return colour;
    }
}

static void shade(int first, int step, uint16_t colour)
{
    looks.colours[first] = blend(colour, BLACK, 4);
    looks.colours[first + step] = colour;
    looks.colours[first + 2 * step] = blend(colour, WHITE, 4);
}

static void draw_colours(Random *random)
{
    uint16_t *colours = looks.colours, top = draw_colour(random), land = draw_colour(random);
    uint16_t horizon = blend(top, draw_colour(random), 3);
    int darkness = draw(random, 3) ? 0 : between(random, 3, 8), depth = draw(random, 4);
    for (int band = 0; band < 4; band++)
        colours[1 + band] = blend(top, horizon, 2 * band);
    colours[5] = blend(top, WHITE, 6), colours[6] = blend(top, WHITE, 3);
    colours[7] = blend(horizon, land, depth), colours[8] = blend(colours[7], WHITE, 1);
    colours[9] = blend(horizon, land, 2 * depth), colours[10] = blend(colours[9], WHITE, 2);
    for (int index = 1; index < CYCLING; index++)
        colours[index] = blend(colours[index], BLACK, darkness);
    shade(CYCLING, 1, draw_colour(random));
    shade(GROUND + 1, 1, draw_bold_colour(random));
    shade(GROUND + 6, -1, draw(random, 3) ? draw_bold_colour(random) : colours[GROUND + 2]);
    shade(GROUND + 10, 1, draw_colour(random));
    shade(GROUND + 7, 1, draw_colour(random));
    shade(GROUND + CYCLING, 1, draw_colour(random));
    shade(HERO + 3, 1, draw_bold_colour(random));
    for (int index = HERO + 6; index < HERO + 12; index += 2) {
        colours[index + 1] = draw_bold_colour(random);
        colours[index] = blend(colours[index + 1], BLACK, 3);
    }
    int turn = 4 * draw(random, 3), swaps = draw(random, 2);
    for (int index = THINGS; index < COLOURS; index++) {
        uint16_t turned = (colours[index] << turn | colours[index] >> (12 - turn)) & WHITE;
        colours[index] =
            swaps ? (turned & 0xE00) | (turned << 4 & 0xE0) | (turned >> 4 & 0xE) : turned;
    }
}

/* The zones' art comes first in each table, and that of the unseen zones is passed over. */
static int draw_seen(Random *random, int count)
{
    int index = draw(random, count - UNSEEN);
    return index < FIRST_UNSEEN_ZONE ? index : index + UNSEEN;
}

static void draw_status_display(Random *random)
{
    int is_low = !draw(random, 3), is_a_row = is_low || draw(random, 2);
    looks.status.x = between(random, 4, is_a_row ? 40 : 240);
    looks.status.y = is_low ? 220 : between(random, 18, 24);
    looks.status_step = is_a_row ? (Point){88, 0} : (Point){0, 16};
    looks.status_lines = draw(random, 8);
    looks.icon.x = draw(random, 4) ? between(random, 12, 290) : -32;
    looks.icon.y = draw(random, 2) ? 216 : 44;
    looks.bar = is_a_row && draw(random, 2) ? (is_low ? 0x80 | 25 : 3) : 0;
}

static void draw_looks(Choices *choices, uint32_t seed)
{
    Random random = seeded(seed, WILD + 2);
    choices->backdrop = draw_seen(&random, BACKDROPS);
    choices->texture = draw_seen(&random, TEXTURES);
    choices->tree = draw_seen(&random, WILD), choices->thicket = draw_seen(&random, WILD);
    draw_colours(&random);
    draw_status_display(&random);
    int nearest = draw(&random, 4) ? between(&random, 1, 3) : draw(&random, 2) * 15,
        spread = draw(&random, 2);
    for (int band = 0; band < 3; band++)
        looks.parallax[2 - band] = nearest + (spread ? band : 0);
    looks.cycle_frames = draw(&random, 2) ? 4 << draw(&random, 3) : 0;
    looks.has_companion = !draw(&random, 4);
    looks.jumps_curled = level.style.has_spin_dash || !draw(&random, 3);
}

static void load_ground(const uint32_t (*texture)[8])
{
    seek(GROUND_TILES * 32);
    for (const GroundTile *tile = ground_tiles; tile < ground_tiles + COUNT(ground_tiles); tile++)
#pragma GCC unroll 8
        for (int row = 0; row < 8; row++)
            DATA_PAIR = tile->colours[row] | (tile->textured[row] & texture[tile->quarter][row]);
}

static void load_backdrop(const Backdrop *backdrop)
{
    load_tiles(BACKDROP_TILES, backdrop->tiles, backdrop->tile_count);
    seek(PLANE_B);
    for (const uint16_t *row = backdrop->grid; row < backdrop->grid + COUNT(backdrop->grid);
         row += 32)
        for (int column = 0; column < 64; column++)
            DATA = BACKDROP_TILES + row[column & 31];
}

void load_looks(int zone, uint32_t seed)
{
    Choices choices = {zone, zone, zone, zone};
    for (int index = 0; index < COLOURS; index++)
        looks.colours[index] = index < HERO ? zone_art[zone == WILD ? 0 : zone].colours[index]
                                            : sprite_colours[index - HERO];
    looks.parallax[0] = 4;
    looks.parallax[1] = 3;
    looks.parallax[2] = 2;
    looks.cycle_frames = 8;
    looks.jumps_curled = 1;
    looks.has_companion = level.style.has_spin_dash;
    looks.status = (Point){16, 24};
    looks.status_step = (Point){0, 16};
    looks.icon = (Point){24, 216};
    looks.status_lines = 7, looks.bar = 0;
    if (zone == WILD)
        draw_looks(&choices, seed);
    for (int index = 0; index < COLOURS; index++)
        looks.wet_colours[index] = blend(looks.colours[index], 0xA60, 3);

    load_ground(textures[choices.texture]);
    load_backdrop(&backdrops[choices.backdrop]);
    load_tiles(TREE_TILES, zone_art[choices.tree].tree, THICKET_TILES - TREE_TILES);
    load_tiles(THICKET_TILES, zone_art[choices.thicket].thicket, GROUND_TILES - THICKET_TILES);
    load_tiles(THING_TILES, thing_tiles, THING_TILE_COUNT);
    load_tiles(THING_TILES + THING_TILE_COUNT, body_art[level.style.body].icon, 4);
    load_tiles(THING_TILES + THING_TILE_COUNT + 4, creature_tiles[level.style.creatures],
               CREATURE_TILES);
}
