/* Laying a level from left to right. It begins as solid ground, from which the way is carved. */
#ifndef BUILDER_H
#define BUILDER_H

#include "terrain.h"

enum { HEADROOM = 2, HIGHEST_FLOOR = 3, LOWEST_FLOOR = 14, WATER_ROW = 8 };

/* The next column, and its floor's row. Arguments named `right` and `down` count from there. */
typedef struct {
    int16_t column, row, headroom, difficulty, door_count;
    int16_t gallery_row, gallery_left; /* An upper route, and how many more columns it may span. */
    Random random;
} Builder;

extern Builder builder;

/* A stretch of level with one obstacle. */
typedef struct {
    void (*lay)(void);
    uint8_t columns, rise, drop; /* The most that it takes, and its floors' rows above and below. */
    uint8_t needs;
} Section;

enum { NEEDS_SPEED = 1, NEEDS_BOTTOM = 2, NEEDS_WRAP = 4 };
enum {
    LOOP_RUN, RAMP, HALF_PIPE, CRACKED, PITS, FERRY_PIT, SPRING_WALL, LIFT_WALL, CRUSHERS, LOCKED,
    BACK_AND_DOWN, BACK_AND_UP, FORK, SWINGS, CRUMBLES, BUMPERS, BELTS, WELL,
    UPDRAFT, GUSTS, VANISHES, FLAMES, SECTIONS,
    FIRST_UNSEEN_SECTION = UPDRAFT
};

extern const Section sections[SECTIONS];

static inline int pick(int count)
{
    return draw(&builder.random, count);
}

/* Enough for loops, ramps and cracked walls. */
static inline int has_speed(void)
{
    return level.style.is_curved && level.style.dry.top_speed >= 6 * PIXEL;
}

static inline int is_under_water(int down)
{
    return level.style.has_water && builder.row + down >= WATER_ROW;
}

void start_building(void);

/* The middle of a column, and the height of a row's floor. */
int16_t x_of(int right);
int16_t y_of(int down);

void put(int right, int down, int piece);
void put_way_up(int right, int down, int has_spring);
void hollow(int right, int from_down, int to_down);
void add(int kind, int16_t x, int16_t y, int option);
void mark(int16_t x, int16_t y);
void add_berries(int right, int down);
void add_bubbles(int right, int down);
void populate(int right, int down);

/* Each of these moves the builder on. */
void lay(int piece);
void lay_flats(int count);
void lay_lively_flats(int count);
void lay_tunnel(void);
void lay_gap(int piece);

#endif
