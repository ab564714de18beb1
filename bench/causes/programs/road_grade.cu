// Estimates the fuel for each leg of a route, from a table by steepness.
#include "util.cuh"
constexpr int GRADES = 64;

__device__ float grade_of(float rise, float run) {
  return fabsf(rise) / run;
}

__device__ float fuel_rate(const float* rates, float grade) {
  int percent = (int)(grade * 100.f);
  return rates[percent];
}

__global__ void leg_fuel(const float* along, const float* height, const float* rates, float* fuel, int legs) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= legs) return;
  float run = along[i + 1] - along[i];
  float rise = height[i + 1] - height[i];
  float rate = fuel_rate(rates, grade_of(rise, run));
  fuel[i] = run * (rise > 0 ? rate : 0.3f * rate);
}

__global__ void total(const float* fuel, float* sum, int legs) {
  float mine = 0;
  for (int i = threadIdx.x; i < legs; i += 32) mine += fuel[i];
  for (int d = 16; d; d /= 2) mine += __shfl_down_sync(~0u, mine, d);
  if (threadIdx.x == 0) *sum = mine;
}

int main() {
  const int legs = 3000;
  std::vector<float> along(legs + 1), height(legs + 1, 300.f), rates(GRADES);
  for (int i = 1; i <= legs; i++) {
    along[i] = along[i - 1] + 20 + rnd() % 30;
    height[i] = height[i - 1] + ((int)(rnd() % 9) - 4) * 0.5f + 0.25f;
  }
  along[1501] = along[1500];
  for (int g = 0; g < GRADES; g++) rates[g] = 0.06f + 0.01f * g;
  float* d_along = upload("along", along);
  float* d_height = upload("height", height);
  float* d_rates = upload("rates", rates);
  float* d_fuel = zeros<float>(legs);
  float* d_sum = zeros<float>(1);
  leg_fuel<<<(legs + 127) / 128, 128>>>(d_along, d_height, d_rates, d_fuel, legs);
  launched();
  total<<<1, 32>>>(d_fuel, d_sum, legs);
  CHECK(cudaDeviceSynchronize());
  return 0;
}
