/* The list of sprites. The status display's come first, and are kept until it changes. */
#include "video.h"

enum { MAX_SPRITES = 79, OFFSET = 128 }; /* The chip's coordinates of the screen's corner. */

typedef struct {
    uint16_t y;
    uint8_t size, link;
    uint16_t entry, x;
} Sprite;

static Sprite list[MAX_SPRITES + 1], *next, *kept;

void start_sprites(void)
{
    for (int index = 0; index <= MAX_SPRITES; index++)
        list[index].link = index + 1;
}

ALWAYS_INLINE void draw_part(int16_t left, int16_t top, uint8_t size, uint16_t entry)
{
    Sprite *sprite = next;
    if (sprite == &list[MAX_SPRITES])
        return;
    sprite->y = OFFSET + top, sprite->size = size;
    sprite->entry = entry, sprite->x = OFFSET + left;
    next = sprite + 1;
}

ALWAYS_INLINE void draw_sprite(int picture, int16_t x, int16_t y, uint16_t flags)
{
    const Picture *art = &pictures[picture];
    if ((uint16_t)(x + 16) < SCREEN_WIDTH + 32 && (uint16_t)y < SCREEN_HEIGHT + 32)
        draw_part(x - art->half_width, y - art->height, art->size, art->entry | flags);
}

void keep_sprites(void)
{
    kept = next;
}

void clear_sprites(int even_the_kept)
{
    next = even_the_kept ? list : kept;
}

/* A sprite with no link ends the list. If there is none, one is put off the screen. */
void show_sprites(void)
{
    Sprite *last = next > list ? next - 1 : list;
    uint8_t link = last->link;
    if (next == list)
        last->y = 0;
    last->link = 0;
    copy_to_video(at_address(SPRITE_TABLE), list, link * 4);
    last->link = link;
}
