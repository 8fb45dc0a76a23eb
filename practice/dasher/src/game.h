/* The rules of play. They touch no hardware, so the search compiles them for the host too. */
#ifndef GAME_H
#define GAME_H

#include "level.h"

enum { PAD_DOWN = 2, PAD_LEFT = 4, PAD_RIGHT = 8, PAD_JUMP = 16 };
enum { PIXEL = 256, TIME_LIMIT = 90 * 60 };
enum { PLAYING, DEAD, FINISHED };

/* From ROLLING on, the hero is a ball, which beats a walker. */
enum { RUNNING, CROUCHING, ROLLING, CHARGING, JUMPING };

/* All that changes in play. Distances are in 1/PIXEL pixels, and (x, y) is between the feet. */
typedef struct {
    int32_t x, y;
    int16_t vx, vy, frame, charge;
    int16_t popped_at; /* The frame on which `popped` was beaten. */
    uint8_t popped, status, pose, grounded, held, faces_left;
    uint8_t floor;  /* The cell underfoot. */
    uint8_t riding; /* 1 + the platform's index, or 0. */
    uint8_t beaten[MAX_OBJECTS / 8];
} Game;

void start_game(Game *game);
void step_game(Game *game, int pad);

/* The parts of a step, in order. */
void steer(Game *game, int pad);
void move(Game *game);

static inline int is_beaten(const Game *game, int object)
{
    return game->beaten[object >> 3] >> (object & 7) & 1;
}

/* Left to itself, GCC reads the middle word of a coordinate at its odd address, which a 68000 cannot. */
static inline int pixels(int32_t distance)
{
    __asm__("" : "+r"(distance));
    return distance >> 8;
}

static inline int magnitude(int value)
{
    return value < 0 ? -value : value;
}

#endif
