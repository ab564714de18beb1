// Shades a ground plane from a mipmapped texture.
#include "util.cuh"
struct Level {
  const uchar4* texels;
  int width, height;
};
struct Texture {
  Level levels[12];
  int count;
};
__device__ float3 fetch(const Level& level, int x, int y) {
  uchar4 t = level.texels[(y & (level.height - 1)) * level.width + (x & (level.width - 1))];
  return make_float3(t.x / 255.f, t.y / 255.f, t.z / 255.f);
}
__device__ float3 mix(float3 a, float3 b, float t) {
  return make_float3(a.x + (b.x - a.x) * t, a.y + (b.y - a.y) * t, a.z + (b.z - a.z) * t);
}
__device__ float3 sample(const Texture& tex, float u, float v, float footprint) {
  int lod = min(max((int)log2f(footprint * tex.levels[0].width), 0), tex.count);
  const Level& level = tex.levels[lod];
  float x = u * level.width, y = v * level.height;
  int x0 = (int)floorf(x), y0 = (int)floorf(y);
  float3 top = mix(fetch(level, x0, y0), fetch(level, x0 + 1, y0), x - x0);
  float3 low = mix(fetch(level, x0, y0 + 1), fetch(level, x0 + 1, y0 + 1), x - x0);
  return mix(top, low, y - y0);
}
__global__ void shade_ground(const Texture* tex, float3* image, int width, int height, float eye) {
  int px = blockIdx.x * blockDim.x + threadIdx.x, py = blockIdx.y * blockDim.y + threadIdx.y;
  if (px >= width || py >= height) return;
  float depth = eye * height / (py + 1.f);
  float u = (px - width / 2) * depth / width;
  image[py * width + px] = sample(*tex, u, depth, depth / (py + 1.f));
}
int main() {
  Texture tex{};
  for (int size = 64; size >= 2; size /= 2) {
    std::vector<uchar4> texels(size * size);
    for (auto& t : texels) t = make_uchar4(rnd(), rnd(), rnd(), 255);
    tex.levels[tex.count++] = {upload("level", texels), size, size};
  }
  auto d_tex = upload("texture", std::vector<Texture>{tex});
  const int width = 128, height = 96;
  float3* image = zeros<float3>(width * height);
  dim3 block(16, 8);
  dim3 grid(width / block.x, height / block.y);
  shade_ground<<<grid, block>>>(d_tex, image, width, height, 0.5f);
  launched();
  CHECK(cudaFree(image));
  return 0;
}
