/* The obstacles. Each begins and ends on a floor, and holds whatever run-up it needs. */
#include "builder.h"

static int is_slow(void)
{
    return level.style.dry.top_speed < 4 * PIXEL;
}

static void mark_here(void)
{
    mark(x_of(0) - CHUNK / 4, y_of(0));
}

static void run_up(void)
{
    add_berries(1, 0);
    lay_flats(3);
}

static void furnish_loop(int right, int down, int is_run_rightward)
{
    int16_t x = x_of(right) + CHUNK / 2, top = y_of(down) - 156;
    add(LOOP_LINES, x, y_of(down), 0);
    add(BERRIES, x, top, 3);
    mark(x, top);
    level.marks[level.mark_count - 1].layer = is_run_rightward;
}

static void loop_run(void)
{
    run_up();
    furnish_loop(0, 0, 1);
    lay(LOOP);
    lay_flats(1);
}

/* The tall one is too high for a run, so it needs a spin dash. */
static void ramp(void)
{
    builder.headroom += 2;
    run_up();
    lay(level.style.has_spin_dash && builder.difficulty && pick(2) ? TALL_RAMP : RAMP_UP);
    mark_here();
}

static void half_pipe(void)
{
    lay(RAMP_DOWN);
    builder.headroom++;
    add_berries(0, 0);
    lay(FLAT);
    lay(FLAT);
    lay(RAMP_UP);
    mark_here();
}

static void cracked(void)
{
    run_up();
    add(CRACKED_WALL, x_of(0) - 32, y_of(0), 0);
    lay_tunnel();
}

static void pits(void)
{
    lay_flats(1);
    for (int count = 1 + pick(2); count--;) {
        if (is_slow() || pick(2))
            for (int stones = 1 + pick(2 + (builder.difficulty > 0)); stones--;)
                lay_gap(STONE);
        else
            lay_gap(EMPTY);
        lay_flats(1);
    }
}

/* A pit of `columns`, whose middle it returns. */
static int16_t wide_pit(int columns)
{
    int16_t middle = x_of(0) + (columns - 1) * (CHUNK / 2);
    while (columns--)
        lay_gap(EMPTY);
    return middle;
}

static void ferry_pit(void)
{
    lay_flats(1);
    add(FERRY, wide_pit(4), y_of(0), 96);
    mark_here();
}

static void swings(void)
{
    for (int count = 1 + (builder.difficulty > 0); count--;) {
        lay_flats(1);
        add(SWING, wide_pit(3), y_of(0) + 32, 0);
    }
}

static void platforms_over_a_pit(int kind)
{
    lay_flats(1);
    for (int count = 3 + builder.difficulty, phase = 0; count--; phase -= 48) {
        int16_t y = y_of(0) - 16 * pick(2);
        add(kind, wide_pit(1), y, kind == VANISHING ? phase : 0);
    }
    mark_here();
}

static void crumbles(void)
{
    platforms_over_a_pit(CRUMBLING);
}

static void vanishes(void)
{
    platforms_over_a_pit(VANISHING);
}

/* The ground before a wall. Then the builder stands at the wall's foot. */
static void foot_of_wall(int rows)
{
    builder.headroom += rows;
    lay_lively_flats(1);
    lay(FLAT);
    lay(FLAT);
}

static void top_of_wall(int rows)
{
    builder.row -= rows;
    mark_here();
}

/* A spring that stands back from its wall is easily run past. */
static void spring_wall(void)
{
    int is_strong = pick(2), rows = is_strong ? 3 : 1;
    foot_of_wall(rows);
    add(SPRING, x_of(-1) + (is_slow() || !pick(3) ? 16 : -64), y_of(0), is_strong);
    top_of_wall(rows);
}

static void lift_wall(void)
{
    int rows = 2 + pick(2), half_way = rows * (CHUNK / 2) - 8;
    foot_of_wall(rows);
    add(LIFT, x_of(-1), y_of(0) - 16 - half_way, half_way >> 1);
    top_of_wall(rows);
}

static void updraft(void)
{
    foot_of_wall(3);
    add(FAN, x_of(-2), y_of(0), 3 * CHUNK / 16);
    add(SIDE_SPRING, x_of(-1) + 56, y_of(0), 1);
    top_of_wall(3);
}

static void gusts(void)
{
    lay_flats(1);
    add(GUST, x_of(1), y_of(0) + 16, 12);
    lay_gap(STONE);
    lay_gap(builder.difficulty ? STONE : LEDGE);
    lay_gap(STONE);
    mark_here();
}

static void flames(void)
{
    for (int count = 3 + builder.difficulty; count--;) {
        add(FLAME, x_of(0), y_of(0), pick(128));
        count & 1 ? lay_tunnel() : lay(FLAT);
    }
}

static void crushers(void)
{
    for (int count = 1 + builder.difficulty + pick(2); count--;) {
        add(CRUSHER, x_of(0), y_of(0), 32 * pick(4));
        lay_tunnel();
    }
}

static void belts(void)
{
    lay_flats(1);
    for (int count = 2; count--;) {
        int goes_left = count || pick(2);
        add(goes_left ? BELT_TO_LEFT : BELT_TO_RIGHT, x_of(1), y_of(0), 11);
        add(count ? SPIKES : WALKER, x_of(1), y_of(0), count ? 1 : 100);
        for (int column = 0; column < 3; column++)
            lay(goes_left ? BELT_LEFT : BELT_RIGHT);
    }
}

static void bumpers(void)
{
    for (int count = 3 + builder.difficulty; count--;) {
        int16_t x = x_of(0) - 32 + pick(64), height = pick(2) ? 4 : 56;
        add(BUMPER, x, y_of(0) - height, 0);
        add(BUMPER, x + 56, y_of(0) - height - 96, 0);
        lay(FLAT);
    }
}

static void shaft(int right, int down, int has_spring)
{
    put_way_up(right, down, has_spring);
    mark(x_of(right), y_of(down - 2));
}

static int long_way(void)
{
    return 8 + builder.difficulty + pick(2);
}

/* The switch is up on a broken ledge, at the start, and the way to that ledge is by the door. */
static void locked(void)
{
    int length = long_way();
    builder.headroom += 2, builder.gallery_left = 0;
    lay_lively_flats(length - 1);
    lay(FLAT);
    for (int right = -length; right < -1; right++)
        put(right, -2,
            modulo(right + length, 3) != 1 || right == -2 ? LEDGE
            : is_slow()                                   ? STONE
                                                          : EMPTY);
    shaft(-1, 0, 0);
    add(SWITCH, x_of(-length), y_of(-2), builder.door_count);
    add(DOOR, x_of(0) - 32, y_of(0), builder.door_count++);
    mark(x_of(-length), y_of(-2));
    add_bubbles(-length, -2);
    lay_tunnel();
    mark_here();
}

/* Two rows tall, between solid ground. Its ends are kept clear. */
static void corridor(int from_right, int to_right, int down)
{
    for (int right = from_right; right <= to_right; right++) {
        int is_inner = right > from_right && right < to_right, has_box = is_inner && !pick(5);
        put(right, down - 1, EMPTY);
        put(right, down, has_box ? BOX : FLAT);
        if (is_inner && !has_box)
            populate(right, down);
    }
    add_bubbles(from_right, down);
}

/* The same, to be run to the left. Where the hero has the speed for one, it holds a loop. */
static void way_back(int from_right, int to_right, int down)
{
    int loop = to_right - 5;
    if (!has_speed() || is_under_water(down)) {
        corridor(from_right, to_right, down);
        return;
    }
    corridor(from_right, loop - 1, down);
    for (int right = loop; right <= to_right; right++) {
        put(right, down - 1, EMPTY);
        put(right, down, FLAT);
    }
    put(loop, down, LOOP);
    furnish_loop(loop, down, 0);
}

static void back_and_down(void)
{
    int length = long_way();
    builder.gallery_left = 0;
    lay_lively_flats(length - 1);
    lay(EMPTY);
    mark(x_of(-1), y_of(2));
    way_back(-length, -1, 2);
    corridor(-length, 0, 4);
    put(-length, 2, EMPTY);
    mark(x_of(-length), y_of(4));
    builder.column++, builder.row += 4;
}

static void back_and_up(void)
{
    int length = long_way();
    builder.gallery_left = 0;
    mark(x_of(length), y_of(-2));
    corridor(0, length, 0);
    way_back(1, length, -2);
    put_way_up(length, 0, pick(2));
    add_bubbles(length, -2);
    builder.column++, builder.row -= 4;
    lay(FLAT);
    shaft(-1, 2, pick(2));
    lay_lively_flats(length - 1);
}

/* Two routes, one above the other. The lower one may be a dead end. */
static void two_routes(void)
{
    int length = long_way() - 2, is_dead_end = pick(3) <= builder.difficulty,
        marks = level.mark_count;
    builder.headroom += 2, builder.gallery_left = 0;
    lay(FLAT);
    lay_lively_flats(length - 2);
    lay(FLAT);
    shaft(-length, 0, pick(2));
    for (int right = 1 - length; right < 0; right++) {
        put(right, -2, pick(3) ? LEDGE : STONE);
        if (pick(2))
            add_berries(right, -2);
    }
    if (is_dead_end) {
        add(SIDE_SPRING, x_of(-1) + 56, y_of(0), 1);
        top_of_wall(2);
    } else {
        level.mark_count = marks;
    }
}

/* A shaft through the whole level, down which he falls for ever unless he lands on its stones. */
static void well(void)
{
    int down = 6 + pick(6);
    lay_flats(1);
    for (int right = 0; right < 3; right++) {
        hollow(right, 0, ROWS - 1);
        put(right, down, right ? STONE : LEDGE);
    }
    builder.column += 3;
    builder.row += down;
    builder.gallery_left = 0;
    mark_here();
}

const Section sections[SECTIONS] = {
    [LOOP_RUN] = {loop_run, 6, 0, 0, NEEDS_SPEED},
    [RAMP] = {ramp, 4, 2, 0, NEEDS_SPEED},
    [HALF_PIPE] = {half_pipe, 4, 0, 1, NEEDS_SPEED},
    [CRACKED] = {cracked, 4, 0, 0, NEEDS_SPEED},
    [PITS] = {pits, 9, 0, 0, NEEDS_BOTTOM},
    [FERRY_PIT] = {ferry_pit, 5, 0, 0, NEEDS_BOTTOM},
    [SPRING_WALL] = {spring_wall, 3, 3, 0, 0},
    [LIFT_WALL] = {lift_wall, 3, 3, 0, 0},
    [CRUSHERS] = {crushers, 4, 0, 0, 0},
    [LOCKED] = {locked, 12, 2, 0, 0},
    [BACK_AND_DOWN] = {back_and_down, 12, 0, 4, 0},
    [BACK_AND_UP] = {back_and_up, 12, 4, 0, 0},
    [FORK] = {two_routes, 9, 2, 0, 0},
    [SWINGS] = {swings, 8, 0, 0, NEEDS_BOTTOM},
    [CRUMBLES] = {crumbles, 6, 0, 0, NEEDS_BOTTOM},
    [BUMPERS] = {bumpers, 5, 0, 0, 0},
    [BELTS] = {belts, 7, 0, 0, 0},
    [WELL] = {well, 4, 0, 0, NEEDS_WRAP},
    [UPDRAFT] = {updraft, 3, 3, 0, 0},
    [GUSTS] = {gusts, 4, 0, 0, NEEDS_BOTTOM},
    [VANISHES] = {vanishes, 6, 0, 0, NEEDS_BOTTOM},
    [FLAMES] = {flames, 5, 0, 0, 0},
};
