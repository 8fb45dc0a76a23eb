/* Levels as chains of obstacles. Each begins and ends on safe flat ground, and can be passed from a
   standstill, so any chain of them can be finished. A full jump rises nearly five cells. */
#include "terrain.h"

/* Slopes down if need be, so that the ground can rise by `rows`. */
static void make_room(int rows)
{
    if (pen.ground - rows < HIGHEST)
        reach_rows(HIGHEST + rows + 4 > LOWEST ? LOWEST : HIGHEST + rows + 4, LOWEST);
}

static void hills(void)
{
    int rows = between(1, 3);
    make_room(rows);
    climb(rows, GENTLE);
    scenery(between(2, 4));
    rows += between(0, 2);
    descend(pen.ground + rows > LOWEST ? LOWEST - pen.ground : rows, between(GENTLE, STEEP));
}

static void wall(void)
{
    int rows = between(2, pen.difficulty ? 4 : 3);
    make_room(rows);
    flat(2);
    if (between(0, 1)) {
        pen.ground -= rows;
        scenery(4);
    } else {
        flat(4);
        paint(pen.column - 4, pen.ground - rows, 2, rows, BLOCK);
    }
}

static void pit(void)
{
    flat(3);
    pool(between(3, 4 + (pen.difficulty >> 1)));
    flat(2);
}

static void spikes(void)
{
    int length = between(2, 3 + (pen.difficulty >> 1));
    flat(length + 5);
    paint(pen.column - length - 2, pen.ground - 1, length, 1, SPIKES);
}

static void enemies(void)
{
    for (int count = pen.difficulty < 2 ? 1 : between(1, 2); count; count--) {
        place(between(0, 5) < pen.difficulty ? SPIKY : WALKER, (pen.column + 3) * CELL, 64);
        flat(10);
    }
}

/* Too steep to walk up, and on harder levels a kerb takes the speed that would carry over it. */
static void ramp(void)
{
    int rows = between(4, 6) + (pen.difficulty >> 1);
    make_room(rows + 1);
    flat(3);
    pen.ground -= pen.difficulty > 1;
    flat(pen.difficulty > 1 ? 4 : 6);
    climb(rows, STEEP);
    scenery(3);
}

/* A cliff with a spring at its foot, or on harder levels a little way back. */
static void cliff(void)
{
    int gap = pen.difficulty < 2 ? 0 : between(0, 3);
    make_room(7);
    flat(4 + gap);
    paint(pen.column - 1 - gap, pen.ground - 1, 1, 1, SPRING);
    pen.ground -= 7;
    scenery(8);
}

/* The way ahead is a dead end. The way on is over its roof. */
static void cave(void)
{
    int depth = between(2, 3) + pen.difficulty;
    make_room(3);
    flat(3 + depth);
    pen.ground -= 3;
    paint(pen.column - depth, pen.ground, depth, 1, TOP);
    scenery(3);
}

/* Steps lead up to a safe route over a dangerous one. */
static void two_routes(void)
{
    make_room(4);
    int start = pen.column;
    flat(10);
    enemies();
    if (pen.difficulty)
        spikes();
    flat(2);
    paint(start + 1, pen.ground - 2, 4, 1, LEDGE);
    paint(start + 6, pen.ground - 4, 4, 1, LEDGE);
    paint(start + 11, pen.ground - 6, pen.column - start - 12, 1, LEDGE);
}

static void ferry(void)
{
    flat(4);
    place(FERRY, pen.column * CELL + 24, 128);
    pool(11);
    flat(3);
}

static void lift(void)
{
    make_room(7);
    flat(6);
    place(LIFT, pen.column * CELL - 24, 128);
    pen.ground -= 7;
    scenery(4);
}

/* A drop takes all speed, right before a long steep hill: spin dash, or back into the tunnel. */
static void chute(void)
{
    reach_rows(HIGHEST + 4, LOWEST - 6);
    scenery(13);
    pen.ground += 6;
    paint(pen.column - 12, pen.ground - 3, 12, 3, EMPTY);
    paint(pen.column - 12, pen.ground, 12, 1, TOP);
    flat(4);
    paint(pen.column - 2, 0, 1, pen.ground - 2, BLOCK);
    climb(10, STEEP);
    scenery(3);
}

/* A shaft whose only first step lies under an overhang, so that the second is to the left. */
static void switchback(void)
{
    make_room(9);
    flat(2);
    int door = pen.column;
    flat(11);
    paint(door, 0, 1, pen.ground - 2, BLOCK);
    paint(door + 8, pen.ground - 3, 3, 1, LEDGE);
    paint(door + 1, pen.ground - 6, 5, 1, LEDGE);
    pen.ground -= 9;
    paint(door + 7, pen.ground, 4, 1, TOP);
    scenery(4);
}

static const struct {
    void (*build)(void);
    uint8_t from_difficulty;
    uint8_t weights[ZONES]; /* Meadow, Dune, Cavern, Foundry, Glacier, Skyline. */
} obstacles[] = {
    {hills,      0, {6, 5, 2, 1, 4, 1}},
    {wall,       0, {4, 3, 4, 6, 3, 6}},
    {pit,        0, {2, 1, 2, 2, 3, 5}},
    {spikes,     0, {1, 3, 4, 3, 2, 0}},
    {enemies,    0, {4, 3, 2, 3, 1, 2}},
    {ramp,       0, {1, 5, 0, 0, 5, 0}},
    {cliff,      0, {2, 0, 2, 1, 1, 4}},
    {two_routes, 0, {2, 1, 2, 1, 0, 3}},
    {cave,       1, {1, 1, 5, 1, 1, 0}},
    {lift,       1, {0, 0, 1, 4, 0, 1}},
    {ferry,      2, {1, 0, 0, 3, 3, 2}},
};
enum { OBSTACLES = sizeof obstacles / sizeof *obstacles };

static int weight(int obstacle, int zone, int previous)
{
    if (obstacle == previous || obstacles[obstacle].from_difficulty > pen.difficulty)
        return 0;
    return obstacles[obstacle].weights[zone];
}

static int draw_obstacle(int zone, int previous)
{
    int total = 0, obstacle = 0;
    for (int each = 0; each < OBSTACLES; each++)
        total += weight(each, zone, previous);
    for (int pick = between(1, total); (pick -= weight(obstacle, zone, previous)) > 0;)
        obstacle++;
    return obstacle;
}

void generate_level(int zone, uint32_t seed)
{
    static const int16_t lengths[] = {550, 580, 610, 640, 670}; /* In columns, by difficulty. */
    start_pen(zone, seed);
    int length = lengths[pen.difficulty];
    scenery(20);
    paint(0, 0, 1, pen.ground, BLOCK);
    level.start = (Point){5 * CELL, pen.ground * CELL};

    /* From difficulty 2, a gate past the middle needs a run-up or going left. At 4 there are two. */
    int gates = pen.difficulty >> 1, next_gate = (length >> 1) + between(0, 60);
    int is_chute = between(0, 1), obstacle = -1;
    while (pen.column < length) {
        if (gates && pen.column > next_gate) {
            (is_chute ? chute : switchback)();
            gates--, is_chute ^= 1, next_gate += length >> 2;
        } else {
            obstacle = draw_obstacle(zone, obstacle);
            obstacles[obstacle].build();
        }
        scenery(between(6, 12) + 2 * (4 - pen.difficulty));
    }

    flat(18);
    int goal = pen.column - 15;
    paint(goal, pen.ground - 4, 1, 4, POLE);
    paint(goal + 1, pen.ground - 4, 2, 2, FLAG);
    level.goal_x = goal * CELL;
    level.columns = pen.column;
}
