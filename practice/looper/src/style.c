/* Each zone's physics and camera, and those that WildZone draws. */
#include "terrain.h"

static const Style usual = {
    /* In the order of Forces. These are the Sonic Physics Guide's figures. */
    .dry = {12, 12, 128, 24, 1536, 6, 32, 56, 48, 1664, 1024},
    .wet = {6, 6, 64, 12, 768, 3, 32, 16, 16, 896, 512},
    .springs = {10 * PIXEL, 16 * PIXEL},
    .camera_left = 144, .camera_right = 160, .camera_row = 96, .camera_slack = 32,
    .card_frames = 40, .has_air_drag = 1, .is_curved = 1,
};

/* The speed that rises `height` pixels: a square root, found a bit at a time. */
static int16_t speed_to_rise(int16_t height, int16_t gravity)
{
    int32_t square = times(height, gravity) * 2 * PIXEL;
    int16_t root = 0;
    for (int16_t bit = 1 << 12; bit; bit >>= 1)
        if (times(root | bit, root | bit) <= square)
            root |= bit;
    return root;
}

static void draw_forces(Style *style, Random *random)
{
    Forces *dry = &style->dry, *wet = &style->wet;
    int is_fast = draw(random, 5) < 2;
    dry->top_speed =
        is_fast ? between(random, 6 * PIXEL, 8 * PIXEL) : between(random, 2 * PIXEL, 5 * PIXEL);
    int16_t frames_to_top = 6 << draw(random, 5);
    frames_to_top += draw(random, frames_to_top);
    dry->acceleration = clamp(over(dry->top_speed, frames_to_top), 12, 128);
    dry->friction = dry->acceleration << draw(random, 2);
    dry->braking = clamp(dry->acceleration << between(random, 1, 3), 64, 256);
    dry->air_acceleration = clamp(dry->acceleration << draw(random, 2), 24, 128);
    dry->gravity = dry->hurt_gravity = between(random, 28, 80);
    dry->jump = speed_to_rise(between(random, 84, 124), dry->gravity);
    dry->jump_cap = times(dry->jump, between(random, 4, 7)) >> 3;
    *wet = (Forces){
        .acceleration = dry->acceleration >> 1,
        .friction = dry->friction >> 1,
        .braking = dry->braking >> 1,
        .air_acceleration = dry->air_acceleration >> 1,
        .top_speed = dry->top_speed >> 1,
        .rolling_friction = 3,
        .rolling_braking = 32,
        .gravity = dry->gravity >> 2,
        .hurt_gravity = dry->gravity >> 2,
        .jump = dry->jump >> 1,
        .jump_cap = dry->jump_cap >> 1,
    };
    style->springs[0] = speed_to_rise(228, dry->gravity);
    style->springs[1] = speed_to_rise(585, dry->gravity);
    style->has_air_drag = is_fast && draw(random, 2);
    style->has_spin_dash = is_fast && draw(random, 2);
    style->has_water = dry->top_speed >= 3 * PIXEL && !draw(random, 6);
}

static void draw_style(Style *style, uint32_t seed)
{
    Random random = seeded(seed, WILD + 1);
    draw_forces(style, &random);
    style->body = draw(&random, BODIES);
    style->creatures = draw(&random, CREATURES - (WILD - FIRST_UNSEEN_ZONE));
    if (style->creatures >= FIRST_UNSEEN_ZONE)
        style->creatures += WILD - FIRST_UNSEEN_ZONE;
    style->camera_right = between(&random, 80, 176);
    style->camera_left = style->camera_right - draw(&random, 48);
    style->camera_row = between(&random, 88, 160);
    style->camera_slack = clamp(draw(&random, 96), 0, 200 - style->camera_row);
    style->card_frames = draw(&random, 2) ? between(&random, 16, 64) : 0;
    style->is_curved = draw(&random, 2);
    style->is_roofed = !draw(&random, 3);
    style->wraps = style->is_roofed && !style->has_water && !draw(&random, 3);
}

void choose_style(Style *style, int zone, uint32_t seed)
{
    for (unsigned index = 0; index < sizeof usual; index++)
        ((uint8_t *)style)[index] = ((const uint8_t *)&usual)[index];
    style->creatures = zone;
    style->has_spin_dash = zone > LAGOON && zone != EMBER;
    style->has_water = zone == LAGOON;
    style->is_roofed = zone == MILL || zone == SPIRE || zone == EMBER;
    style->wraps = zone == SPIRE;
    if (zone == WILD)
        draw_style(style, seed);
    Size size = style->standing = body_sizes[style->body];
    style->curled = (Size){size.half_width - 2, size.half_height * 3 >> 2};
    style->creature_size = creature_sizes[style->creatures];
}
