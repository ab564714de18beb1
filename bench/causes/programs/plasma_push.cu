// Pushes charged particles through three fields on a grid.
#include "util.cuh"
struct Particle {
  float offset, velocity;
  int cell;
  int tag;
};

struct Field {
  const float* values;
  float scale;
  __device__ __noinline__ float node(int k) const {
    return values[k] * scale;
  }
  __device__ __noinline__ float sample(int cell, float offset) const {
    float here = node(cell);
    float next = node(cell + 1);
    return here + offset * (next - here);
  }
};

__device__ __noinline__ float force(const Particle& p, const Field& electric, const Field& magnetic, const Field& drag) {
  float f = electric.sample(p.cell, p.offset);
  f += p.velocity * magnetic.sample(p.cell, p.offset);
  if (fabsf(p.velocity) > 9.f)
    f -= p.velocity * drag.sample(p.tag, p.offset);
  return f;
}

__global__ void push(Particle* particles, Field electric, Field magnetic, Field drag, float dt, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  Particle p = particles[i];
  p.velocity += dt * force(p, electric, magnetic, drag);
  p.offset += dt * p.velocity;
  particles[i] = p;
}

int main() {
  const int n = 1024, cells = 512;
  std::vector<Particle> particles(n);
  for (int i = 0; i < n; i++)
    particles[i] = {(rnd() % 100) / 100.f, (rnd() % 80) / 10.f, (int)(rnd() % cells), 700000000 + i};
  particles[333].velocity = 12.5f;
  std::vector<float> values(cells + 1, 0.25f);
  Field electric{upload("electric", values), 1.f};
  Field magnetic{upload("magnetic", values), 0.1f};
  Field drag{upload("drag", values), 0.01f};
  push<<<n / 128, 128>>>(upload("particles", particles), electric, magnetic, drag, 0.01f, n);
  launched();
  return 0;
}
