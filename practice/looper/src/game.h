/* The rules of play. They touch no hardware, so the search compiles them for the host too. */
#ifndef GAME_H
#define GAME_H

#include "terrain.h"

enum { PAD_DOWN = 2, PAD_LEFT = 4, PAD_RIGHT = 8, PAD_JUMP = 16 };
enum { SCREEN_WIDTH = 320, SCREEN_HEIGHT = 224 };
enum { PLAYING, DYING, FINISHED, DEAD };
enum { TIME_LIMIT = 10 * 60 * 60, BREATH_FRAMES = 30 * 60, SCATTER_FRAMES = 256 };
enum { SLOTS = 32, MAX_SCATTERED = 32, BERRY_SPACING = 24, SWING_LENGTH = 128 };
enum { FASTEST = 16 * PIXEL, WALL_REACH = 10 };

/* From ROLLING on, the hero is a ball, which beats a walker or a flyer. */
enum { RUNNING, CROUCHING, HURT, ROLLING, CHARGING, JUMPING, ROLL_JUMPING };

typedef struct {
    int32_t x, y; /* His middle, in 1/65536 pixels. */
    int16_t vx, vy, ground_speed, charge;
    int16_t steering_lock, blinking, breath, crouching; /* Counts of frames. */
    int16_t berries;
    int16_t riding; /* 1 + the index of the object underfoot, or 0. */
    uint8_t pose, angle, grounded, layer, faces_left, is_wet, held, unused;
} Hero;

/* An object that is near the camera. Its age is 0 while it sleeps. */
typedef struct {
    int16_t x, y;
    uint16_t age, since; /* `since` counts the frames since it was last touched, or is 0. */
} Slot;

/* From where the hero was hit, in 1/16 pixels. */
typedef struct {
    int16_t x, y, vx, vy;
} Scattered;

/* All that changes in play. */
typedef struct {
    Hero hero;
    uint16_t frame, status, doors, score;
    Point camera, scatter_origin;
    int16_t camera_lag, camera_drop, scatter_age, scatter_count;
    int16_t first_object, end_object; /* Those between have a slot, at their index modulo SLOTS. */
    Slot slots[SLOTS];
    Scattered scattered[MAX_SCATTERED];
    uint8_t gone[MAX_OBJECTS]; /* For berries, a bit for each. */
} Game;

void start_game(Game *game);
void step_game(Game *game, int pad);

/* The parts of a step, in order. */
void steer(Game *game, int pad);
void move(Hero *hero);
void step_water(Game *game);
void step_objects(Game *game);
void step_scattered(Game *game);
void step_camera(Game *game);

void set_pose(Hero *hero, int pose);
void land(Hero *hero, uint8_t angle);
void launch(Hero *hero, int16_t vx, int16_t vy);
void touch(Game *game, int index, int16_t across, int16_t down);
void hurt(Game *game, int16_t away);
void kill(Game *game);

/* Whether something that comes and goes is there: spikes, a flame, a gust, a bubble, a platform. */
int is_out(const Object *object, const Slot *slot);

static inline int16_t pixels(int32_t position)
{
    return position >> 16;
}

static inline void shift(Hero *hero, int16_t across, int16_t down)
{
    hero->x += (uint32_t)across << 16;
    hero->y += (uint32_t)down << 16;
}

static inline const Size *size_of(const Hero *hero)
{
    return hero->pose >= ROLLING ? &level.style.curled : &level.style.standing;
}

static inline const Forces *forces_on(const Hero *hero)
{
    return hero->is_wet ? &level.style.wet : &level.style.dry;
}

/* The way from the hero to the ground that he is on. It turns in quarters with the angle. */
static inline int ground_way(const Hero *hero)
{
    return (uint8_t)(hero->angle + 31 + (hero->angle >> 7)) >> 6;
}

#endif
