/* A level: its style of play, a grid of chunks, and objects. A zone and a seed make all three. */
#ifndef LEVEL_H
#define LEVEL_H

#include "numbers.h"
#include "shapes.h" /* Written by shapes.py. */

enum { CHUNK = 128, FLOOR = 96, ROWS = 16, LEVEL_HEIGHT = ROWS * CHUNK };
enum { MAX_COLUMNS = 112, MAX_OBJECTS = 192, MAX_MARKS = 48 };
enum { GRID_ROWS = 32 }; /* The extra rows are what lies below a level and above it. */
enum { ORCHARD, CANYON, LAGOON, CANDY, MILL, SPIRE, GALE, EMBER, WILD };
enum { FIRST_UNSEEN_ZONE = GALE, FIRST_ACT_SEED = 1000000000, ACTS = 3 };
enum { PIXEL = 256 }; /* Speeds are in 1/PIXEL pixels a frame. */

typedef struct {
    int16_t x, y;
} Point;

typedef struct {
    int16_t half_width, half_height;
} Size;

typedef struct {
    int16_t acceleration, friction, braking, air_acceleration, top_speed;
    int16_t rolling_friction, rolling_braking, gravity, hurt_gravity, jump, jump_cap;
} Forces;

/* All that WildZone draws from its seed, but for the looks. */
typedef struct {
    Forces dry, wet;
    int16_t springs[2];
    Size standing, curled, creature_size;
    int16_t body, creatures; /* Which pictures. */
    int16_t camera_left, camera_right, camera_row, camera_slack; /* The hero's place on screen. */
    int16_t card_frames; /* For which the title card hides everything, and the pad does nothing. */
    int16_t has_spin_dash, has_air_drag, is_curved, is_roofed, has_water, wraps;
} Style;

/* After each kind, what its `option` means. */
enum {
    BERRIES,     /* how many, up to four */
    WALKER, SPIKY, FLYER, /* how far it strays */
    SPIKES,      /* 1 if they retract */
    SPRING,      /* 1 if it is strong */
    SIDE_SPRING, /* 1 if it faces left */
    BUMPER, CRACKED_WALL,
    CRUSHER, FLAME, /* a head start, in frames */
    SWITCH, DOOR, /* which door */
    BUBBLES, FLAG,
    FAN,         /* how high it blows, in 16 pixels */
    LOOP_LINES,
    BELT_TO_LEFT, BELT_TO_RIGHT, GUST, /* half its width, in 16 pixels */
    FERRY, LIFT, /* half its way, in 2 pixels */
    SWING, CRUMBLING,
    VANISHING,   /* a head start, in frames */
    KINDS
};

/* (x, y) is the middle of its base. A platform's y is its top, and a mover's is halfway. */
typedef struct {
    int16_t x, y;
    uint8_t kind, option;
} Object;

/* A floor that the intended route passes, with these doors open. Only the search reads it. */
typedef struct {
    int16_t x, y, doors;
    int16_t layer; /* At the top of a loop, the one that he must pass onto. Elsewhere -1. */
} Mark;

typedef struct {
    Style style;
    int16_t row_mask, wrap_mask, water_y, goal_x, right_edge, object_count, mark_count;
    Point start;
    Object objects[MAX_OBJECTS]; /* From left to right. */
    Mark marks[MAX_MARKS];
    uint8_t grid[MAX_COLUMNS][GRID_ROWS];
} Level;

extern Level level;

void choose_style(Style *style, int zone, uint32_t seed);
void generate_level(int zone, uint32_t seed);

/* A difference of two heights, taken the short way round in a level that wraps. */
static inline int16_t wrapped(int16_t distance)
{
    return (int16_t)((distance + LEVEL_HEIGHT / 2) & level.wrap_mask) - LEVEL_HEIGHT / 2;
}

#endif
