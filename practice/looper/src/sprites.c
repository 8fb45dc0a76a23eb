/* The list of sprites. The status display's come first, and are kept until it changes. */
#include "video.h"

enum { MAX_SPRITES = 79, OFFSET = 128 }; /* The chip's coordinates of the screen's corner. */

typedef struct {
    uint16_t y, size_and_link, entry, x;
} Sprite;

static Sprite list[MAX_SPRITES + 1], *next;
static int16_t count, kept;

ALWAYS_INLINE void draw_part(int16_t left, int16_t top, uint16_t size, uint16_t entry)
{
    if (count == MAX_SPRITES)
        return;
    Sprite *sprite = next++;
    sprite->y = OFFSET + top, sprite->size_and_link = size | ++count;
    sprite->entry = entry, sprite->x = OFFSET + left;
}

ALWAYS_INLINE void draw_sprite(int picture, int16_t x, int16_t y, uint16_t flags)
{
    const Picture *art = &pictures[picture];
    if ((uint16_t)(x + 16) < SCREEN_WIDTH + 32 && (uint16_t)y < SCREEN_HEIGHT + 32)
        draw_part(x - art->half_width, y - art->height, art->size, art->entry | flags);
}

void keep_sprites(void)
{
    kept = count;
}

void clear_sprites(int even_the_kept)
{
    count = even_the_kept ? 0 : kept;
    next = &list[count];
}

void show_sprites(void)
{
    next->y = next->size_and_link = 0, next->x = 1; /* Off the screen, with no link. */
    copy_to_video(at_address(SPRITE_TABLE), list, (count + 1) * 4);
}
