/* Drawing the hero, his companion and the objects. */
#include "video.h"

enum { TRAIL = 16, FLASH_FRAMES = 12, LOW_BREATH = 6 * 60 };
/* Before GUST, no kind of object is drawn further than this from its middle. */
enum { NARROW = 56 };

static Point trail[TRAIL]; /* The companion goes where the hero was. */
static int16_t wanted_pose, loaded_pose, companion_gap;
static uint16_t stride;

void start_actors(const Game *game)
{
    for (int index = 0; index < TRAIL; index++)
        trail[index] = (Point){pixels(game->hero.x), pixels(game->hero.y)};
    loaded_pose = -1;
    stride = 0;
    companion_gap = -24;
}

void show_pose(void)
{
    if (wanted_pose != loaded_pose)
        load_tiles(HERO_TILES, body_art[level.style.body].poses[loaded_pose = wanted_pose], 25);
}

/* It sets the flips for the picture that it returns. */
static int choose_pose(const Game *game, uint16_t *flips)
{
    const Hero *hero = &game->hero;
    *flips = hero->faces_left ? MIRRORED : 0;
    stride += clamp(magnitude(hero->ground_speed), 2 * PIXEL, 8 * PIXEL);
    if (hero->pose >= JUMPING && !looks.jumps_curled)
        return POSE_RUN_0;
    if (hero->pose >= ROLLING)
        return POSE_BALL_0 + (game->frame >> (hero->pose == CHARGING ? 1 : 2) & 3);
    if (hero->pose != RUNNING)
        return hero->pose == HURT ? POSE_HURT : POSE_CROUCH;
    if (hero->grounded && !hero->ground_speed)
        return POSE_STAND;
    uint8_t eighths = (uint8_t)((hero->faces_left ? -hero->angle : hero->angle) + 16) >> 5;
    if (eighths & 4)
        *flips ^= MIRRORED | UPSIDE_DOWN;
    return POSE_RUN_0 + (eighths & 3) * 4 + (stride >> 12 & 3);
}

/* He is 40 pixels square: a wide and a narrow column, of a tall and a short part each. */
static void draw_hero(const Game *game, int16_t x, int16_t y)
{
    const Hero *hero = &game->hero;
    uint16_t flips;
    wanted_pose = choose_pose(game, &flips);
    if (hero->blinking & 4 || (uint16_t)(y + 20) > SCREEN_HEIGHT + 40 ||
        (uint16_t)(x + 20) > SCREEN_WIDTH + 40)
        return;
    if (hero->pose >= JUMPING && !looks.jumps_curled)
        y += level.style.curled.half_height - level.style.standing.half_height;
    uint16_t entry = HERO_PALETTE | HERO_TILES | flips | (game->status == DYING ? IN_FRONT : 0);
    int16_t wide = flips & MIRRORED ? x - 4 : x - 20, narrow = flips & MIRRORED ? x - 20 : x + 4;
    int16_t tall = flips & UPSIDE_DOWN ? y - 3 : y - 19, low = flips & UPSIDE_DOWN ? y - 19 : y + 5;
    draw_part(wide, tall, 0xA, entry);
    draw_part(wide, low, 0x9, entry + 9);
    draw_part(narrow, tall, 0x6, entry + 15);
    draw_part(narrow, low, 0x5, entry + 21);
    if (hero->pose == CHARGING)
        draw_sprite(PICTURE_PUFF, x + toward(hero->faces_left - 1, 18 + (game->frame & 6)), y + 14,
                    0);
    if (hero->breath < LOW_BREATH)
        draw_sprite(PICTURE_DIGIT_0 + over(hero->breath, 60), x, y - 24, IN_FRONT);
}

static void draw_companion(const Game *game)
{
    Point *oldest = &trail[game->frame & (TRAIL - 1)];
    companion_gap = clamp(companion_gap + (game->hero.faces_left ? 1 : -1), -24, 24);
    draw_sprite(PICTURE_COMPANION_0 + (game->frame >> 2 & 1),
                oldest->x + companion_gap - game->camera.x,
                wrapped(oldest->y - game->camera.y) + 12, companion_gap > 0 ? MIRRORED : 0);
    *oldest = (Point){pixels(game->hero.x), pixels(game->hero.y)};
}

static void draw_stack(int picture, int count, int16_t x, int16_t y)
{
    for (; count--; y -= 32)
        draw_sprite(picture, x, y, 0);
}

static void draw_platform(const Object *object, const Slot *slot, int16_t x, int16_t y)
{
    uint8_t phase = slot->age + object->option;
    if (object->kind == VANISHING && (!is_out(object, slot) || (phase > 144 && phase & 4)))
        return;
    int picture = PICTURE_PLATFORM_0 + (object->kind == CRUMBLING);
    draw_sprite(picture, x - 16, y + 16, 0);
    draw_sprite(picture, x + 16, y + 16, MIRRORED);
    if (object->kind != SWING)
        return;
    int16_t across = object->x - slot->x, down = object->y - SWING_LENGTH - slot->y;
    for (int link = 1; link <= 4; link++)
        draw_sprite(PICTURE_LINK, x + (times(across, link) >> 2), y + 4 + (times(down, link) >> 2),
                    0);
}

/* `gone` is the object's byte of Game.gone. */
static NEVER_INLINE void draw_object(const Object *object, const Slot *slot, int gone, int16_t x,
                                     int16_t y, int doors)
{
    int option = object->option, step = slot->age >> 3 & 1;
    int flashes = slot->since && slot->since < FLASH_FRAMES;
    if (gone && object->kind != BERRIES) {
        if (flashes)
            draw_sprite(PICTURE_PUFF, x, y - 4 - slot->since, 0);
        return;
    }
    switch (object->kind) {
    case BERRIES:
        for (x -= times(option - 1, BERRY_SPACING / 2); option--; x += BERRY_SPACING, gone >>= 1)
            if (!(gone & 1))
                draw_sprite(PICTURE_BERRY_0 + step, x, y, 0);
        break;
    case WALKER ... FLYER: {
        uint16_t along = modulo(object->kind == FLYER ? slot->age : slot->age >> 1, option * 4);
        draw_sprite(PICTURE_WALKER_0 + 2 * (object->kind - WALKER) + step, x, y + 1,
                    along < option * 2 ? MIRRORED : 0);
        break;
    }
    case SPIKES:
        draw_sprite(is_out(object, slot) ? PICTURE_SPIKES : PICTURE_SOCKETS, x, y, 0);
        break;
    case SPRING:
        draw_sprite(PICTURE_SPRING_0 + 2 * option + flashes, x, y, 0);
        break;
    case SIDE_SPRING:
        draw_sprite(PICTURE_SIDE_SPRING, x, y, option ? MIRRORED : 0);
        break;
    case BUMPER:
        draw_sprite(PICTURE_BUMPER_0 + flashes, x, y, 0);
        break;
    case CRACKED_WALL:
        draw_stack(PICTURE_CRACKED, 3, x, y);
        break;
    case CRUSHER:
        for (int side = -16; side <= 16; side += 32) {
            draw_sprite(PICTURE_CRUSHER_FOOT, x + side, y, 0);
            draw_stack(PICTURE_CRUSHER, 2, x + side, y - 32);
        }
        break;
    case FLAME:
        draw_sprite(PICTURE_NOZZLE, x, y, 0);
        if (is_out(object, slot))
            draw_stack(PICTURE_FLAME_0 + (slot->age >> 2 & 1), 2, x, y - 4);
        break;
    case SWITCH:
        draw_sprite(PICTURE_SWITCH_0 + (doors >> option & 1), x, y, 0);
        break;
    case DOOR:
        doors >> option & 1 ? draw_sprite(PICTURE_DOOR, x, y - FLOOR + 8, 0)
                            : draw_stack(PICTURE_DOOR, 3, x, y);
        break;
    case BUBBLES:
        draw_sprite(is_out(object, slot) ? PICTURE_BUBBLE : PICTURE_SMALL_BUBBLE, x,
                    y - (slot->age & 63), 0);
        draw_sprite(PICTURE_GRILLE, x, y + 2, 0);
        break;
    case FLAG:
        draw_sprite(PICTURE_FLAG, x + 12, y - 64, 0);
        draw_stack(PICTURE_POLE, 2, x, y);
        break;
    case FAN:
        draw_sprite(PICTURE_GRILLE, x - 15, y, 0);
        draw_sprite(PICTURE_GRILLE, x + 15, y, 0);
        for (int16_t up = slot->age * 4 & 63, side = 12; up < option << 4; up += 64, side = -side)
            draw_sprite(PICTURE_UPDRAFT, x + side, y - up, 0);
        break;
    case GUST:
        for (int streak = 0; streak < 6 && is_out(object, slot); streak++)
            draw_sprite(PICTURE_GUST, x + 192 - (streak << 6) - (slot->age * 4 & 63),
                        y - 32 - (streak & 1) * 56, 0);
        break;
    case FERRY ... VANISHING:
        draw_platform(object, slot, x, y);
        break;
    }
}

NEVER_INLINE void draw_actors(const Game *game)
{
    Point camera = game->camera;
    draw_hero(game, pixels(game->hero.x) - camera.x, wrapped(pixels(game->hero.y) - camera.y));
    if (looks.has_companion)
        draw_companion(game);
    const Object *object = &level.objects[game->first_object];
    for (int16_t index = game->first_object; index < game->end_object; index++, object++) {
        const Slot *slot = &game->slots[index & (SLOTS - 1)];
        int16_t x = slot->x - camera.x;
        if (((uint16_t)(x + NARROW) > SCREEN_WIDTH + 2 * NARROW && object->kind < GUST) ||
            !slot->age)
            continue;
        int16_t y = wrapped(slot->y - camera.y);
        if (y > -16 && (y < SCREEN_HEIGHT + SWING_LENGTH || object->kind == FAN))
            draw_object(object, slot, game->gone[index], x, y, game->doors);
    }
    int16_t x = game->scatter_origin.x - camera.x,
            y = wrapped(game->scatter_origin.y - camera.y) + 8;
    for (const Scattered *berry = game->scattered; berry < game->scattered + game->scatter_count;
         berry++)
        draw_sprite(PICTURE_BERRY_0, x + (berry->x >> 4), y + (berry->y >> 4), 0);
}
