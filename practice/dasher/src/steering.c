/* How the pad, friction, slopes and gravity change the hero's speed. All are per frame. */
#include "game.h"

enum {
    ACCELERATION = 20, BRAKING = 64, FRICTION = 20, ROLLING_FRICTION = 6, DRAG = 8,
    GENTLE_PULL = 10, STEEP_PULL = 36, /* Above ACCELERATION: a steep hill needs momentum. */
    GRAVITY = 80,
    TOP_SPEED = 5 * PIXEL, MAX_SPEED = 10 * PIXEL, MAX_FALL = 8 * PIXEL, SLOW = PIXEL,
    JUMP = 7 * PIXEL, RELEASED_JUMP = 3 * PIXEL,
    DASH = 8 * PIXEL, DASH_PER_PRESS = PIXEL,
};

static const int8_t pull[CELL_KINDS] = {
    [UP] = -STEEP_PULL, [UP_LOW] = -GENTLE_PULL, [UP_HIGH] = -GENTLE_PULL,
    [DOWN] = STEEP_PULL, [DOWN_LOW] = GENTLE_PULL, [DOWN_HIGH] = GENTLE_PULL,
};

static void slow_down(Game *game, int amount)
{
    game->vx = game->vx > amount ? game->vx - amount : game->vx < -amount ? game->vx + amount : 0;
}

/* `way` is -1, 0 or 1. */
static void push(Game *game, int way, int braking)
{
    int speed = way < 0 ? -game->vx : game->vx;
    if (way && speed < TOP_SPEED) {
        speed += speed < 0 ? braking : ACCELERATION;
        speed = speed > TOP_SPEED ? TOP_SPEED : speed;
        game->vx = way < 0 ? -speed : speed;
    }
    if (magnitude(game->vx) > TOP_SPEED)
        slow_down(game, DRAG);
}

static void jump(Game *game)
{
    game->pose = JUMPING;
    game->grounded = game->riding = 0;
    game->vy = -JUMP;
    if (game->floor == UP || game->floor == DOWN) { /* Away from the slope, so hops cannot climb it. */
        game->vx += game->floor == UP ? -3 * PIXEL : 3 * PIXEL;
        game->vy += 2 * PIXEL;
    }
}

static void on_ground(Game *game, int way, int down, int pressed)
{
    if (game->pose == CHARGING) {
        if (pressed && game->charge < MAX_SPEED)
            game->charge += DASH_PER_PRESS;
        if (!down) {
            game->vx = game->faces_left ? -game->charge : game->charge;
            game->pose = ROLLING;
            game->charge = 0;
        }
        return;
    }
    if (magnitude(game->vx) < SLOW)
        game->pose = down ? CROUCHING : RUNNING;
    else if (down || game->pose == CROUCHING)
        game->pose = ROLLING;

    if (pressed && game->pose == CROUCHING) {
        game->pose = CHARGING;
        game->charge = DASH;
        game->vx = 0;
    } else if (pressed) {
        jump(game);
    } else {
        int against = way && (way < 0) != (game->vx < 0);
        if (game->pose == ROLLING)
            slow_down(game, against ? BRAKING / 2 : ROLLING_FRICTION);
        else if (way && game->pose == RUNNING)
            push(game, way, BRAKING);
        else
            slow_down(game, FRICTION);
        game->vx += pull[game->floor];
    }
}

static void in_air(Game *game, int way, int jump_held)
{
    push(game, way, ACCELERATION);
    if (game->pose == JUMPING && !jump_held && game->vy < -RELEASED_JUMP)
        game->vy = -RELEASED_JUMP;
    game->vy = game->vy + GRAVITY > MAX_FALL ? MAX_FALL : game->vy + GRAVITY;
}

void steer(Game *game, int pad)
{
    int way = !!(pad & PAD_RIGHT) - !!(pad & PAD_LEFT);
    if (way && game->pose != CHARGING)
        game->faces_left = way < 0;
    if (game->grounded)
        on_ground(game, way, pad & PAD_DOWN, pad & ~game->held & PAD_JUMP);
    else
        in_air(game, way, pad & PAD_JUMP);
    if (magnitude(game->vx) > MAX_SPEED)
        game->vx = game->vx < 0 ? -MAX_SPEED : MAX_SPEED;
    game->held = pad;
}
