/* What each kind of object does to the hero. `across` and `down` lead from its base to him. */
#include "game.h"

enum { BUMPER_SPEED = 7 * PIXEL, BREAKING_SPEED = 9 * PIXEL / 2, SIDE_SPRING_LOCK = 16 };
enum { UPDRAFT = 24, FASTEST_UPDRAFT = 5 * PIXEL, BERRY_SCORE = 1, ENEMY_SCORE = 10 };
enum { APART, ON_TOP, BESIDE, BENEATH };

static int overlaps(const Hero *hero, int16_t across, int16_t down, int16_t half_width,
                    int16_t height)
{
    const Size *size = size_of(hero);
    return magnitude(across) < half_width + size->half_width && down - size->half_height < 0 &&
           down + size->half_height > -height;
}

/* Keeps him on a top that is `sunk` pixels above his feet, or lands him there. */
static int stands_on(Hero *hero, int index, int is_over, int16_t sunk)
{
    int is_riding = hero->riding == index + 1;
    if (is_riding && !is_over)
        launch(hero, hero->vx, 0);
    if (!is_over || !(is_riding || (!hero->grounded && hero->vy >= 0 && sunk >= 0 && sunk <= 16)))
        return 0;
    shift(hero, 0, -sunk);
    if (!is_riding)
        land(hero, 0);
    hero->riding = index + 1;
    return 1;
}

static int16_t sunk_below(const Hero *hero, int16_t down, int16_t height)
{
    return down + size_of(hero)->half_height + 1 + height;
}

static int collide(Hero *hero, int index, int16_t across, int16_t down, int16_t half_width,
                   int16_t height)
{
    int16_t inside = half_width + WALL_REACH - magnitude(across);
    int16_t sunk = sunk_below(hero, down, height), head = size_of(hero)->half_height - down;
    if (stands_on(hero, index, inside > 1, sunk))
        return ON_TOP;
    if (inside <= 0 || sunk <= 0 || head <= 0)
        return APART;
    if (head < inside && head < sunk) {
        if (!hero->grounded) {
            shift(hero, 0, head);
            hero->vy = clamp(hero->vy, 0, FASTEST);
        }
        return BENEATH;
    }
    shift(hero, toward(across, inside), 0);
    if (toward(across, hero->vx) <= 0)
        hero->vx = hero->ground_speed = 0;
    return BESIDE;
}

static void pick_berries(Game *game, int index, int16_t across, int16_t down)
{
    int count = level.objects[index].option;
    across += times(count - 1, BERRY_SPACING / 2);
    for (int berry = 0; berry < count; berry++, across -= BERRY_SPACING)
        if (!(game->gone[index] >> berry & 1) && overlaps(&game->hero, across, down, 6, 14)) {
            game->gone[index] |= 1 << berry;
            game->hero.berries++, game->score += BERRY_SCORE;
        }
}

static void meet_enemy(Game *game, int index, int16_t across, int16_t down)
{
    Hero *hero = &game->hero;
    Size size = level.style.creature_size;
    if (game->gone[index] ||
        !overlaps(hero, across, down, size.half_width - 2, 2 * size.half_height - 2))
        return;
    if (hero->pose < ROLLING || level.objects[index].kind == SPIKY) {
        hurt(game, across);
        return;
    }
    game->gone[index] = game->slots[index & (SLOTS - 1)].since = 1;
    game->score += ENEMY_SCORE;
    if (!hero->grounded && hero->vy > 0)
        hero->vy = -hero->vy;
}

/* Straight away from its middle. The length of (across, down) is right to within a ninth. */
static void bump(Hero *hero, Slot *slot, int16_t across, int16_t down)
{
    int16_t wide = magnitude(across), tall = magnitude(down);
    int16_t length = wide > tall ? wide + (tall * 3 >> 3) : tall + (wide * 3 >> 3);
    if (!length || length > 12 + size_of(hero)->half_height)
        return;
    int16_t unit = over(BUMPER_SPEED, length);
    if (hero->pose >= JUMPING)
        hero->pose = ROLLING; /* So that letting go of the jump no longer cuts his rise. */
    launch(hero, times(across, unit), times(down, unit));
    slot->since = 1;
}

static void switch_layer(Hero *hero, int16_t across, int16_t down)
{
    if (magnitude(across) > CHUNK + WALL_REACH)
        hero->layer = across > 0;
    else if (hero->grounded && ground_way(hero) == UPWARD && down < -FLOOR)
        hero->layer = across < 0;
}

void touch(Game *game, int index, int16_t across, int16_t down)
{
    Hero *hero = &game->hero;
    const Object *object = &level.objects[index];
    Slot *slot = &game->slots[index & (SLOTS - 1)];
    int16_t option = object->option, drift = level.style.dry.top_speed < 4 * PIXEL ? 1 : 2;
    int is_there = is_out(object, slot);
    if (!is_there && hero->riding == index + 1)
        launch(hero, hero->vx, 0);
    if (!is_there)
        return;
    switch (object->kind) {
    case BERRIES:
        if (hero->pose != HURT && magnitude(down) < 40)
            pick_berries(game, index, across, down);
        break;
    case WALKER ... FLYER:
        meet_enemy(game, index, across, down);
        break;
    case SPIKES:
        if (option && (slot->age & 63) == 0 && overlaps(hero, across, down, 12, 24))
            hurt(game, across); /* They have just come up beneath him. */
        else if (collide(hero, index, across, down, 16, 24) == ON_TOP)
            hurt(game, across);
        break;
    case SPRING:
        if (collide(hero, index, across, down, 16, 16) == ON_TOP) {
            launch(hero, hero->ground_speed, -level.style.springs[option]);
            slot->since = 1;
        }
        break;
    case SIDE_SPRING:
        if (collide(hero, index, across, down, 8, 32) == BESIDE && (across < 0) == option) {
            hero->vx = hero->ground_speed = toward(across, 10 * PIXEL);
            hero->steering_lock = SIDE_SPRING_LOCK;
            hero->faces_left = option;
            slot->since = 1;
        }
        break;
    case BUMPER:
        bump(hero, slot, across, down + 16);
        break;
    case CRACKED_WALL:
        if (game->gone[index] || !overlaps(hero, across, down, 20, FLOOR))
            break;
        if (hero->pose == ROLLING && hero->grounded &&
            magnitude(hero->ground_speed) > BREAKING_SPEED)
            game->gone[index] = slot->since = 1;
        else
            collide(hero, index, across, down, 16, FLOOR + 32);
        break;
    case CRUSHER:
        if (collide(hero, index, across, down, 32, FLOOR) == BENEATH && hero->grounded)
            kill(game);
        break;
    case FLAME:
        if (overlaps(hero, across, down, 8, 64))
            hurt(game, across);
        break;
    case SWITCH:
        if (overlaps(hero, across, down, 14, 8))
            game->doors |= 1 << option;
        break;
    case DOOR:
        if (!(game->doors >> option & 1))
            collide(hero, index, across, down, 16, FLOOR + 32);
        break;
    case BUBBLES:
        if (overlaps(hero, across, down + (slot->age & 63), 12, 28))
            hero->breath = BREATH_FRAMES, slot->since = 60;
        break;
    case FAN:
        if (hero->pose != HURT && overlaps(hero, across, down, 28, option << 4)) {
            int16_t vy = hero->vy - forces_on(hero)->gravity - UPDRAFT;
            set_pose(hero, RUNNING);
            launch(hero, hero->vx, clamp(vy, -FASTEST_UPDRAFT, FASTEST_UPDRAFT));
        }
        break;
    case LOOP_LINES:
        switch_layer(hero, across, down);
        break;
    case BELT_TO_LEFT:
    case BELT_TO_RIGHT:
        if (hero->grounded && !hero->riding && overlaps(hero, across, down, option << 4, 4))
            shift(hero, object->kind == BELT_TO_LEFT ? -drift : drift, 0);
        break;
    case GUST:
        if (overlaps(hero, across, down, option << 4, 2 * CHUNK))
            shift(hero, -drift, 0);
        break;
    case FERRY ... VANISHING:
        if (stands_on(hero, index, magnitude(across) < 40, sunk_below(hero, down, 0)) &&
            !slot->since)
            slot->since = 1;
        break;
    }
}
