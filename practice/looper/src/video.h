/* Showing a game. A frame is prepared in RAM, and given to the video chip in the next blank. */
#ifndef VIDEO_H
#define VIDEO_H

#include "art.h" /* Written by art/header.py. */
#include "console.h"
#include "game.h"

enum {
    PLANE_A = 0xC000,
    WINDOW = 0xD000,
    PLANE_B = 0xE000,
    SPRITE_TABLE = 0xF000,
    SCROLL_TABLE = 0xF400
};
enum { CARD_TILES = 0xF800 / 32 };
enum { CREATURE_TILES = 96, TITLE_COLUMNS = 14, SUBTITLE_COLUMNS = 10 };
enum { HERO_PALETTE = 2 << 13 };
enum { MIRRORED = 1 << 11, UPSIDE_DOWN = 1 << 12, IN_FRONT = 1 << 15 };
enum { COLOURS = 64, CYCLING = 13 }; /* The last three of the first two palettes cycle. */

typedef struct {
    uint16_t entry, size; /* As the sprite table has them. */
    int16_t half_width, height;
} Picture;

typedef struct {
    uint32_t colours[8], textured[8];
    uint16_t quarter;
} GroundTile;

typedef struct {
    uint16_t grid[28 * 32], tile_count;
    const uint32_t *tiles;
} Backdrop;

typedef struct {
    uint16_t colours[32];
    uint32_t tree[88 * 8], thicket[54 * 8];
} ZoneArt;

typedef struct {
    uint32_t poses[POSES][25 * 8], icon[4 * 8];
} BodyArt;

extern const Picture pictures[];
extern const uint16_t chunk_tiles[][256];
extern const BodyArt body_art[];
extern const uint32_t title_tiles[][TITLE_COLUMNS * 16], subtitle_tiles[][SUBTITLE_COLUMNS * 16];

/* What WildZone draws that has no bearing on play. */
typedef struct {
    uint16_t colours[COLOURS], wet_colours[COLOURS];
    int16_t parallax[3];  /* For each band of the backdrop, the camera's x is shifted by this. */
    int16_t cycle_frames; /* A power of two, or 0. */
    int16_t has_companion, jumps_curled;
    Point status, status_step, icon; /* The first line, the way to the next, and the life icon. */
    int16_t status_lines;            /* A bit for each of score, time and berries. */
    int16_t bar;                     /* The window's register, for a bar behind the status. */
} Looks;

extern Looks looks;

void load_looks(int zone, uint32_t seed);
void copy_to_video(uint32_t command, const void *words, int count);

void start_scene(const Game *game);
void show_scene(const Game *game);
void cross_water_line(void);

void start_sprites(void);
void show_sprites(void);
void keep_sprites(void);
void clear_sprites(int even_the_kept);
void draw_part(int16_t left, int16_t top, uint8_t size, uint16_t entry);

/* (x, y) is the middle of its base, on the screen. */
void draw_sprite(int picture, int16_t x, int16_t y, uint16_t flags);

void start_actors(const Game *game);
void draw_actors(const Game *game);
void show_pose(void);

void start_status(int zone, uint32_t seed);
void draw_status(const Game *game, int lives);
void show_card(const Game *game);

static inline void load_tiles(int first, const uint32_t *rows, int count)
{
    copy_to_video(at_address(first * 32), rows, count * 16);
}

#endif
