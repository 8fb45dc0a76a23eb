/* Moving the hero through the terrain: along the ground, which may turn him over, or in the air. */
#include "game.h"

enum { SNAP = 14, SLIP_SPEED = 5 * PIXEL / 2, SLIP_LOCK = 30, BLINK_FRAMES = 120 };
/* At this speed, not even a gust drives him into a wall behind. */
enum { OUTRUNS_A_PUSH = 2 * PIXEL };
enum { SHALLOW = 16, STEEP = 32 }; /* Angles. */

static void shift_along(Hero *hero, int way, int16_t distance)
{
    if (way >= UPWARD)
        distance = -distance;
    way & 1 ? shift(hero, distance, 0) : shift(hero, 0, distance);
}

static int steepness(uint8_t angle)
{
    return magnitude((int8_t)angle);
}

/* The nearer of two sensors, at the corners of his feet, or of his head. */
static ALWAYS_INLINE Reading sense_corners(const Hero *hero, int way)
{
    const Size *size = size_of(hero);
    int16_t x = pixels(hero->x), y = pixels(hero->y), across = 0, down = 0;
    int16_t reach = way >= UPWARD ? -size->half_height : size->half_height;
    if (way & 1)
        x += reach, down = size->half_width;
    else
        y += reach, across = size->half_width;
    Reading first = sense(x - across, y - down, way, hero->layer);
    Reading second = sense(x + across, y + down, way, hero->layer);
    return second.distance < first.distance ? second : first;
}

/* `low` lowers the sensor, so that he cannot walk into a low step. */
static ALWAYS_INLINE int is_stopped_by_wall(Hero *hero, int way, int16_t low)
{
    int16_t x = pixels(hero->x) + (way == RIGHTWARD ? WALL_REACH : -WALL_REACH);
    int16_t distance = sense(x, pixels(hero->y) + low, way, hero->layer).distance;
    if (distance < 0)
        shift_along(hero, way, distance);
    return distance < 0;
}

void set_pose(Hero *hero, int pose)
{
    if (pose == hero->pose)
        return;
    int16_t before = size_of(hero)->half_height;
    hero->pose = pose;
    shift_along(hero, ground_way(hero), before - size_of(hero)->half_height); /* His feet stay. */
}

void launch(Hero *hero, int16_t vx, int16_t vy)
{
    hero->vx = vx, hero->vy = vy;
    hero->grounded = hero->riding = hero->angle = 0;
    if (hero->pose == CROUCHING || hero->pose == CHARGING)
        set_pose(hero, RUNNING);
}

/* On a slope, a fall turns into speed downhill. */
void land(Hero *hero, uint8_t angle)
{
    int16_t downhill = toward((int8_t)angle, -hero->vy), speed = hero->vx;
    if (steepness(angle) > SHALLOW && magnitude(hero->vx) <= magnitude(hero->vy))
        speed = steepness(angle) > STEEP ? downhill : downhill >> 1;
    if (hero->pose == HURT)
        speed = 0, hero->blinking = BLINK_FRAMES;
    set_pose(hero, RUNNING);
    hero->ground_speed = speed, hero->vy = 0;
    hero->angle = angle, hero->grounded = 1;
}

static void advance(Hero *hero)
{
    hero->x += (uint32_t)hero->vx << 8;
    hero->y += (uint32_t)hero->vy << 8;
}

static void move_on_ground(Hero *hero)
{
    int way = ground_way(hero);
    hero->vx = times_cosine(hero->ground_speed, hero->angle);
    hero->vy = -times_sine(hero->ground_speed, hero->angle);
    advance(hero);
    int16_t low = hero->angle ? 0 : (size_of(hero)->half_height >> 1) - 1;
    if (way == DOWNWARD && hero->vx &&
        is_stopped_by_wall(hero, hero->vx > 0 ? RIGHTWARD : LEFTWARD, low))
        hero->ground_speed = hero->vx = 0;
    if (hero->riding)
        return;
    Reading ground = sense_corners(hero, way);
    if (ground.distance > SNAP) {
        launch(hero, hero->vx, hero->vy);
        return;
    }
    if (ground.distance >= -SNAP) {
        shift_along(hero, way, ground.distance);
        /* A sudden turn is the corner of something, and not a slope to follow. */
        hero->angle = steepness(ground.angle - hero->angle) > STEEP ? way << 6 : ground.angle;
    }
    if (steepness(hero->angle) > STEEP && magnitude(hero->ground_speed) < SLIP_SPEED &&
        !hero->steering_lock) {
        hero->steering_lock = SLIP_LOCK;
        launch(hero, hero->vx, hero->vy);
    } else if (steepness(hero->angle) >= 64 && magnitude(hero->ground_speed) < SLIP_SPEED) {
        launch(hero, hero->vx, hero->vy);
    }
}

static void move_in_air(Hero *hero)
{
    const Forces *forces = forces_on(hero);
    advance(hero);
    hero->vy += hero->pose == HURT ? forces->hurt_gravity : forces->gravity;
    if (hero->vy > FASTEST)
        hero->vy = FASTEST;
    if (hero->vx > -OUTRUNS_A_PUSH && is_stopped_by_wall(hero, RIGHTWARD, 0) && hero->vx > 0)
        hero->vx = 0;
    if (hero->vx < OUTRUNS_A_PUSH && is_stopped_by_wall(hero, LEFTWARD, 0) && hero->vx < 0)
        hero->vx = 0;
    if (hero->vy < 0) {
        Reading ceiling = sense_corners(hero, UPWARD);
        if (ceiling.distance < 0) {
            shift(hero, 0, -ceiling.distance);
            hero->vy = 0;
        }
        return;
    }
    Reading ground = sense_corners(hero, DOWNWARD);
    if (ground.distance < 0 && (!ground.is_ledge || ground.distance >= -(hero->vy >> 8) - 8)) {
        shift(hero, 0, ground.distance);
        land(hero, ground.angle);
    }
}

NEVER_INLINE void move(Hero *hero)
{
    hero->grounded ? move_on_ground(hero) : move_in_air(hero);
    if (level.style.wraps)
        hero->y &= (LEVEL_HEIGHT << 16) - 1;
}
