// One work-item colours each pixel. Try moving the centre,
// or raising the zoom, in the form below.
kernel void mandelbrot(global float4 *pixels,
                       float2 centre, float zoom) {
  int2 id = (int2)(get_global_id(0), get_global_id(1));
  float2 size = (float2)(get_global_size(0), get_global_size(1));
  float2 c = centre + (convert_float2(id) - size / 2) / size.y / zoom;

  float2 z = 0;
  int step = 0;
  for (; step < 200 && dot(z, z) < 256; step++) {
    z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
  }

  float4 colour = 0;
  if (step < 200) {
    float level = step - log2(log2(dot(z, z)));
    colour = 0.5f + 0.5f * cos(0.17f * level + (float4)(3, 3.6f, 4, 0));
  }
  pixels[id.y * get_global_size(0) + id.x] = colour;
}
