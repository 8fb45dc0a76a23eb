/* How the pad and the slope change the hero's speed. */
#include "game.h"

enum { RUNNING_SLOPE = 32, ROLLING_UPHILL = 20, ROLLING_DOWNHILL = 80 };
enum { SLOWEST_ROLL = PIXEL / 2, DRAG_BELOW = 4 * PIXEL };
enum { CHARGE_STEP = 2 * PIXEL, FULL_CHARGE = 8 * PIXEL, DASH_SPEED = 8 * PIXEL };

static int16_t slowed(int16_t speed, int16_t friction)
{
    return magnitude(speed) <= friction ? 0 : speed - toward(speed, friction);
}

/* It never takes away speed that came from a slope or a spring. */
static int16_t quickened(int16_t speed, int16_t push, int16_t top)
{
    int16_t after = speed + push;
    if (toward(push, after) <= top)
        return after;
    return toward(push, speed) > top ? speed : toward(push, top);
}

static void steer_in_air(Hero *hero, int pad, int way)
{
    const Forces *forces = forces_on(hero);
    if (hero->pose == HURT)
        return;
    if (hero->pose >= JUMPING && !(pad & PAD_JUMP) && hero->vy < -forces->jump_cap)
        hero->vy = -forces->jump_cap;
    if (way && hero->pose != ROLL_JUMPING) {
        hero->vx = quickened(hero->vx, toward(way, forces->air_acceleration), forces->top_speed);
        hero->faces_left = way < 0;
    }
    if (level.style.has_air_drag && hero->vy < 0 && hero->vy > -DRAG_BELOW)
        hero->vx -= toward(hero->vx, magnitude(hero->vx) >> 5);
}

static void jump(Hero *hero)
{
    int16_t force = forces_on(hero)->jump, speed = hero->ground_speed;
    set_pose(hero, hero->pose == ROLLING ? ROLL_JUMPING : JUMPING);
    launch(hero, times_cosine(speed, hero->angle) - times_sine(force, hero->angle),
           -times_sine(speed, hero->angle) - times_cosine(force, hero->angle));
}

static void charge(Game *game, int pad, int pressed)
{
    Hero *hero = &game->hero;
    if (pad & PAD_DOWN) {
        hero->charge -= hero->charge >> 5;
        if (pressed & PAD_JUMP)
            hero->charge = clamp(hero->charge + CHARGE_STEP, 0, FULL_CHARGE);
        return;
    }
    hero->ground_speed = toward(-hero->faces_left, DASH_SPEED + (hero->charge >> 1));
    game->camera_lag = 16 + (hero->charge >> 7);
    hero->charge = 0;
    set_pose(hero, ROLLING);
}

static void roll(Hero *hero, int way)
{
    const Forces *forces = forces_on(hero);
    int is_uphill = (hero->ground_speed < 0) == (sines[hero->angle] < 0);
    int is_braking = way && (way < 0) != (hero->ground_speed < 0);
    int16_t speed = hero->ground_speed;
    speed -= times_sine(is_uphill ? ROLLING_UPHILL : ROLLING_DOWNHILL, hero->angle);
    speed = slowed(speed, forces->rolling_friction + (is_braking ? forces->rolling_braking : 0));
    hero->ground_speed = clamp(speed, -FASTEST, FASTEST);
    if (magnitude(speed) < SLOWEST_ROLL)
        set_pose(hero, RUNNING);
}

static void run(Hero *hero, int pad, int way)
{
    const Forces *forces = forces_on(hero);
    int16_t speed = hero->ground_speed;
    int steers = pad & (PAD_LEFT | PAD_RIGHT);
    if (speed || hero->steering_lock)
        speed -= times_sine(RUNNING_SLOPE, hero->angle);
    if (!steers) {
        speed = slowed(speed, forces->friction);
    } else if (way && toward(way, speed) < 0) {
        speed += toward(way, forces->braking);
    } else if (way) {
        speed = quickened(speed, toward(way, forces->acceleration), forces->top_speed);
        hero->faces_left = way < 0;
    }
    if (steers || !(pad & PAD_DOWN))
        set_pose(hero, RUNNING);
    else if (magnitude(speed) >= SLOWEST_ROLL)
        set_pose(hero, ROLLING);
    else {
        set_pose(hero, CROUCHING);
        speed = 0;
    }
    hero->ground_speed = clamp(speed, -FASTEST, FASTEST);
}

void steer(Game *game, int pad)
{
    Hero *hero = &game->hero;
    int pressed = pad & ~hero->held, way = pad & PAD_RIGHT ? 1 : pad & PAD_LEFT ? -1 : 0;
    if (!hero->grounded) {
        steer_in_air(hero, pad, way);
        return;
    }
    if (hero->steering_lock)
        hero->steering_lock--, way = 0;
    if (hero->pose == CHARGING)
        charge(game, pad, pressed);
    else if (pressed & PAD_JUMP && hero->pose == CROUCHING && pad & PAD_DOWN &&
             level.style.has_spin_dash) {
        set_pose(hero, CHARGING);
        hero->charge = 0;
    } else if (pressed & PAD_JUMP)
        jump(hero);
    else if (hero->pose == ROLLING)
        roll(hero, way);
    else
        run(hero, pad, way);
}
