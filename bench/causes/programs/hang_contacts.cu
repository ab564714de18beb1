// Resolves contacts between bodies. A warp takes a contact, and locks both of its bodies.
#include "util.cuh"
struct Contact { int a, b; float stiffness; };

__global__ void gravity(float* velocity, int n, float dt) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) velocity[i] -= 9.81f * dt * (i % 3 == 2);
}

__global__ void stiffen(Contact* contacts, int n, const float* mass) {
  int c = blockIdx.x * blockDim.x + threadIdx.x;
  if (c >= n) return;
  float a = mass[contacts[c].a], b = mass[contacts[c].b];
  contacts[c].stiffness = 0.1f * a * b / (a + b);
}

__device__ bool lock(int* word, int owner, unsigned long long deadline) {
  while (atomicCAS(word, 0, owner) != 0) {
    if (now_ns() > deadline) return false;
    __nanosleep(64);
  }
  __threadfence();
  return true;
}

__global__ void solve(const Contact* contacts, int* locks, volatile float* velocity, int rounds) {
  int c = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32, lane = threadIdx.x % 32;
  Contact contact = contacts[c];
  unsigned long long deadline = now_ns() + LIMIT_NS;
  for (int r = 0; r < rounds; r++) {
    bool held = true;
    if (lane == 0) {
      held = lock(&locks[contact.a], c + 1, deadline);
      held = held && lock(&locks[contact.b], c + 1, deadline);
    }
    if (!__shfl_sync(~0u, held, 0)) return;
    float push = contact.stiffness * (velocity[contact.a * 32 + lane] - velocity[contact.b * 32 + lane]);
    velocity[contact.a * 32 + lane] -= push;
    velocity[contact.b * 32 + lane] += push;
    __threadfence();
    __syncwarp();
    if (lane == 0) {
      atomicExch(&locks[contact.b], 0);
      atomicExch(&locks[contact.a], 0);
    }
  }
}

int main() {
  const int bodies = 64, n = 16;
  std::vector<Contact> list;
  for (int c = 0; c < n; c++) list.push_back({2 * c, 2 * c + 1, 0});
  list[6] = {11, 10, 0};
  Contact* contacts = upload("contacts", list);
  float* mass = upload("mass", std::vector<float>(bodies, 2.f));
  float* velocity = zeros<float>(bodies * 32);
  int* locks = zeros<int>(bodies);
  gravity<<<bodies, 32>>>(velocity, bodies * 32, 0.01f);
  stiffen<<<1, 32>>>(contacts, n, mass);
  solve<<<n / 4, 128>>>(contacts, locks, velocity, 20000);
  launched();
}
