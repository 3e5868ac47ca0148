#define CONNEXITY (2 * NEIGHBOURS)

void show(freia_data2d *image);

static inline void trace(freia_data2d *image)
{
	show(image);
}
