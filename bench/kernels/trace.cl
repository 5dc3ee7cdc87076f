// Rays that bounce among mirrored spheres.
typedef struct { float3 origin, direction; } Ray;

float distance_to(Ray ray, float4 sphere) {
  float3 offset = sphere.xyz - ray.origin;
  float along = dot(offset, ray.direction);
  float inside = along * along - dot(offset, offset) + sphere.w * sphere.w;
  if (inside < 0.0f) return INFINITY;
  float nearer = along - sqrt(inside);
  return nearer > 1e-2f ? nearer : INFINITY;
}

kernel void trace(global const float4 *spheres, global float *pixels, int count, int n) {
  int x = get_global_id(0), y = get_global_id(1);
  Ray ray = {(float3)(0.5f, 0.5f, -1.0f), normalize((float3)((float)x / n - 0.5f, (float)y / n - 0.5f, 1.5f))};
  float light = 0.0f, strength = 1.0f;
  for (int bounce = 0; bounce < 4; bounce++) {
    float nearest = INFINITY;
    int hit = -1;
    for (int i = 0; i < count; i++) {
      float away = distance_to(ray, spheres[i]);
      if (away < nearest) {
        nearest = away;
        hit = i;
      }
    }
    if (hit < 0) break;
    ray.origin += nearest * ray.direction;
    float3 normal = normalize(ray.origin - spheres[hit].xyz);
    light += strength * fmax(dot(normal, (float3)(0.6f, 0.0f, -0.8f)), 0.0f);
    ray.direction -= 2.0f * dot(ray.direction, normal) * normal;
    strength *= 0.5f;
  }
  pixels[y * n + x] = light;
}
