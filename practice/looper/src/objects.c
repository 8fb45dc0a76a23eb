/* Which objects are awake, and where each one is. That depends on its age alone. */
#include "game.h"

enum { WAKE_BEHIND = 240, WAKE_AHEAD = SCREEN_WIDTH + 224, WAKE_HEIGHT = 400 };
enum { CRUSHER_STROKE = 80, SWING_ANGLE = 40, CRUMBLE_DELAY = 24, PLATFORM_PAUSE = 16 };
enum { FORGET_FRAMES = 120 }; /* After which a crumbled platform is back. */

static const uint8_t moves[KINDS] = {[WALKER ... FLYER] = 1, [CRUSHER] = 1, [FERRY ... SWING] = 1};

/* How far to the side of it the hero's middle can be, and still be touched. */
static const uint8_t reaches[KINDS] = {
    [BERRIES] = 56, [WALKER ... SIDE_SPRING] = 28, [BUMPER] = 28, [CRACKED_WALL] = 28,
    [CRUSHER] = 44, [FLAME ... BUBBLES] = 28, [FAN] = 40, [LOOP_LINES] = 176,
    [BELT_TO_LEFT ... GUST] = 255, [FERRY ... VANISHING] = 44,
};

/* From -reach to reach and back, one a frame, with a pause at each end. */
static int16_t shuttle(uint16_t age, int16_t reach, int16_t pause)
{
    int16_t half_way = reach + pause, along = modulo(age, half_way << 2);
    return clamp(half_way - magnitude(along - (half_way << 1)), -reach, reach);
}

/* It waits, drops, rests and rises, in 256 frames. */
static int16_t crusher_height(uint8_t phase)
{
    return clamp(phase < 160 ? (116 - phase) << 2 : phase - 160, 0, CRUSHER_STROKE);
}

static void place(const Object *object, Slot *slot)
{
    int16_t x = object->x, y = object->y, option = object->option;
    uint16_t age = slot->age;
    switch (object->kind) {
    case WALKER:
    case SPIKY:
        x -= shuttle(age >> 1, option, 0);
        break;
    case FLYER:
        x -= shuttle(age, option, 0), y += times_sine(20, age << 1);
        break;
    case CRUSHER:
        y -= crusher_height(age + option);
        break;
    case FERRY:
        x += shuttle(age, option << 1, PLATFORM_PAUSE);
        break;
    case LIFT:
        y -= shuttle(age, option, PLATFORM_PAUSE) * 2;
        break;
    case SWING: {
        /* Between two of the table's angles, so that it does not jerk. */
        int16_t swing = times_sine(SWING_ANGLE << 2, age), part = swing & 3;
        uint8_t angle = swing >> 2, next = angle + 1;
        x += (times(sines[angle], 4 - part) + times(sines[next], part)) >> 3;
        y += times_cosine(SWING_LENGTH, angle) - SWING_LENGTH;
        break;
    }
    case CRUMBLING:
        if (slot->since > CRUMBLE_DELAY)
            y += times(slot->since - CRUMBLE_DELAY, slot->since - CRUMBLE_DELAY) >> 3;
        break;
    }
    slot->x = x, slot->y = y;
}

ALWAYS_INLINE int is_out(const Object *object, const Slot *slot)
{
    uint8_t phase = slot->age + object->option;
    switch (object->kind) {
    case SPIKES:
        return !object->option || slot->age & 64;
    case FLAME:
        return phase & 64;
    case GUST:
        return (uint8_t)slot->age > 128;
    case BUBBLES:
        return phase & 64 && !slot->since;
    case VANISHING:
        return phase < 176;
    case CRUMBLING:
        return slot->since <= CRUMBLE_DELAY;
    }
    return 1;
}

static void slide_window(Game *game)
{
    int16_t left = game->camera.x - WAKE_BEHIND, right = game->camera.x + WAKE_AHEAD;
    const Object *objects = level.objects;
    while (game->first_object < game->end_object && objects[game->first_object].x < left)
        game->first_object++;
    while (game->end_object > game->first_object && objects[game->end_object - 1].x > right)
        game->end_object--;
    while (game->first_object && objects[game->first_object - 1].x >= left)
        game->slots[--game->first_object & (SLOTS - 1)].age = 0;
    while (game->end_object < level.object_count && objects[game->end_object].x <= right)
        game->slots[game->end_object++ & (SLOTS - 1)].age = 0;
}

static NEVER_INLINE void step_object(Game *game, int16_t index, const Object *object, Slot *slot)
{
    Hero *hero = &game->hero;
    int is_ridden = hero->riding == index + 1;
    if (slot->since && ++slot->since > FORGET_FRAMES)
        slot->since = 0;
    int16_t old_x = slot->x;
    place(object, slot);
    if (is_ridden)
        shift(hero, slot->x - old_x, 0);
    int16_t across = pixels(hero->x) - slot->x;
    if ((is_ridden || magnitude(across) < reaches[object->kind]) && game->status == PLAYING)
        touch(game, index, across, wrapped(pixels(hero->y) - slot->y));
}

NEVER_INLINE void step_objects(Game *game)
{
    if (!(game->frame & 3))
        slide_window(game);
    int16_t top = game->camera.y + SCREEN_HEIGHT / 2 - WAKE_HEIGHT, mask = level.wrap_mask;
    int16_t x = pixels(game->hero.x), end = game->end_object;
    const Object *object = &level.objects[game->first_object];
    for (int16_t index = game->first_object; index < end; index++, object++) {
        Slot *slot = &game->slots[index & (SLOTS - 1)];
        if ((uint16_t)((object->y - top) & mask) > 2 * WAKE_HEIGHT)
            slot->age = 0;
        else if (!slot->age++) {
            slot->x = object->x;
            slot->y = object->y;
            slot->since = 0;
            step_object(game, index, object, slot);
        } else if (moves[object->kind] || slot->since ||
                 magnitude(x - object->x) < reaches[object->kind])
            step_object(game, index, object, slot);
    }
}
