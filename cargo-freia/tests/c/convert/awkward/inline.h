static void in_header(freia_data2d *out, freia_data2d *in)
{
    freia_cipo_open(out, in, 8, 2);
}
