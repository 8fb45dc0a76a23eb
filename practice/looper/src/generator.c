/* Which obstacles a level has, in what order, and the ground between them. */
#include "builder.h"

enum { SHORTEST = 66, LONGEST = 101 }; /* Columns. The goal may lie two further on. */
enum { DECK = 8, CONNECTOR_COLUMNS = 6, COLUMNS_A_ROW = 4 };

/* The first two are what the zone is known for, and come first. The others take turns. */
static const uint8_t decks[WILD][DECK] = {
    [ORCHARD] = {SWINGS, LOOP_RUN, CRACKED, SPRING_WALL, FORK, RAMP, LOOP_RUN, PITS},
    [CANYON] = {CRUMBLES, RAMP, HALF_PIPE, PITS, LIFT_WALL, FORK, LOOP_RUN, CRACKED},
    [LAGOON] = {CRUSHERS, FORK, LOOP_RUN, SPRING_WALL, LIFT_WALL, PITS, HALF_PIPE, FORK},
    [CANDY] = {BUMPERS, HALF_PIPE, RAMP, SPRING_WALL, LIFT_WALL, LOOP_RUN, BUMPERS, CRUSHERS},
    [MILL] = {BELTS, CRUSHERS, LIFT_WALL, FERRY_PIT, CRACKED, FORK, BELTS, RAMP},
    [SPIRE] = {WELL, LIFT_WALL, CRUSHERS, LOOP_RUN, HALF_PIPE, FORK, WELL, SPRING_WALL},
    [GALE] = {UPDRAFT, GUSTS, LOOP_RUN, FERRY_PIT, RAMP, FORK, UPDRAFT, PITS},
    [EMBER] = {FLAMES, VANISHES, CRUSHERS, LIFT_WALL, CRACKED, HALF_PIPE, FLAMES, FORK},
};

static int suits_style(int section)
{
    int has = (level.style.wraps ? NEEDS_WRAP : NEEDS_BOTTOM) | (has_speed() ? NEEDS_SPEED : 0);
    return !(sections[section].needs & ~has);
}

/* Every fourth, from `first_gate`, needs a long way to the left. One of those has a door. */
static int choose_section(int zone, int number, int first_gate, int door_first, int turn)
{
    if ((number & 3) == first_gate) {
        if (door_first == (number == first_gate))
            return LOCKED;
        return builder.row > 8 ? BACK_AND_UP : BACK_AND_DOWN;
    }
    if (zone != WILD)
        return decks[zone][number < 3 ? number - (number > first_gate)
                                      : 2 + modulo(number + turn, DECK - 2)];
    for (;;) {
        int section = pick(FIRST_UNSEEN_SECTION);
        if (suits_style(section))
            return section;
    }
}

/* A row near the builder's, from which the section fits. With water, most are under it. */
static int choose_row(const Section *section, int number)
{
    int highest = HIGHEST_FLOOR + section->rise, lowest = LOWEST_FLOOR - section->drop;
    if (level.style.wraps)
        return builder.row + pick(3);
    if (level.style.has_water && section->needs & NEEDS_SPEED)
        lowest = WATER_ROW - 1 - section->drop;
    else if (level.style.has_water && number & 3)
        highest = WATER_ROW + 1;
    return clamp(builder.row - 1 + pick(3), highest, lowest);
}

static void climb(void)
{
    int is_smooth = level.style.is_curved && !is_under_water(0);
    lay(is_smooth && pick(4) ? SLOPE_UP : STAIRS_UP);
}

static void descend(void)
{
    int roll = pick(4);
    if (level.style.is_curved && roll)
        lay(roll == 1 ? STEEP_DOWN : SLOPE_DOWN);
    else if (pick(2))
        lay(STAIRS_DOWN);
    else
        builder.row++;
}

static void stroll(void)
{
    int roll = pick(4);
    if (roll == 0 || !level.style.is_curved) {
        lay(BOX);
        lay_lively_flats(1);
    } else if (roll == 1) {
        add(BERRIES, x_of(1), y_of(0) + 52, 3);
        lay(DIP);
    } else {
        add(BERRIES, x_of(0) + CHUNK / 2, y_of(0) - 50, 3);
        lay(HILL);
    }
}

static void lead_to(int row)
{
    if (row == builder.row)
        stroll();
    while (row != builder.row) {
        row < builder.row ? climb() : descend();
        lay_lively_flats(1);
    }
    add_bubbles(0, 0);
    lay_flats(1);
}

static void begin_gallery(void)
{
    builder.headroom++;
    lay(FLAT);
    builder.headroom--;
    put_way_up(-1, 0, !pick(3));
    builder.gallery_row = builder.row - 2, builder.gallery_left = 8 + pick(8);
}

void generate_level(int zone, uint32_t seed)
{
    choose_style(&level.style, zone, seed);
    start_building();
    builder.random = seeded(seed, zone);
    /* 65,536 leaves 1 over 3, so this is the seed modulo 3 in a 68000's short division. */
    builder.difficulty =
        seed >= FIRST_ACT_SEED ? seed - FIRST_ACT_SEED : modulo((seed >> 16) + modulo(seed, 3), 3);
    builder.row = level.style.has_water ? WATER_ROW - 1 : 6 + pick(5);
    int end = SHORTEST + 8 * builder.difficulty + pick(LONGEST - SHORTEST - 15);
    int first_gate = pick(2), door_first = pick(2), turn = pick(DECK - 2);
    level.start = (Point){x_of(0) + 16, y_of(0)};
    add(BERRIES, x_of(2), y_of(0) - 10, 3);
    lay(FLAT);
    lay(TREE);
    lay(FLAT);
    for (int number = 0; number < 24; number++) {
        const Section *section =
            &sections[choose_section(zone, number, first_gate, door_first, turn)];
        int row = choose_row(section, number);
        int columns =
            CONNECTOR_COLUMNS + COLUMNS_A_ROW * magnitude(row - builder.row) + section->columns;
        if (builder.column + columns > end + 2)
            continue;
        lead_to(row);
        section->lay();
        builder.headroom = HEADROOM;
        add_bubbles(0, 0);
        lay_flats(1);
        int is_before_a_gate = ((number + 1) & 3) == first_gate; /* Which it might lead past. */
        if (!builder.gallery_left && builder.row >= HIGHEST_FLOOR + 2 && !is_before_a_gate &&
            pick(4))
            begin_gallery();
    }
    while (builder.column < end)
        lay_lively_flats(1);
    level.goal_x = builder.column * CHUNK;
    add(FLAG, level.goal_x, y_of(0), 0);
    mark(level.goal_x + CHUNK, y_of(0));
    lay(FLAT);
    lay(TREE);
    level.right_edge = builder.column * CHUNK;
}
