// One radix-2 pass of a Stockham Fourier transform.
kernel void butterfly(global const float2 *in, global float2 *out, int span) {
  int i = get_global_id(0), k = i & (span - 1);
  float2 even = in[i], odd = in[i + get_global_size(0)];
  float angle = -M_PI_F * k / span, c = cos(angle), s = sin(angle);
  odd = (float2)(odd.x * c - odd.y * s, odd.x * s + odd.y * c);
  out[2 * i - k] = even + odd;
  out[2 * i - k + span] = even - odd;
}
