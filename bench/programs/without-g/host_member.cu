// A mesh's struct keeps the host's pointer for one of its arrays.
#include "check.cuh"

struct Mesh {
  const float3* vertices;
  const int3* triangles;
  int count;
};

__global__ void heights(float* out, Mesh mesh) {
  int nth = blockIdx.x * blockDim.x + threadIdx.x;
  if (nth >= mesh.count) return;
  int3 corners = mesh.triangles[nth];
  out[nth] = mesh.vertices[corners.x].z + mesh.vertices[corners.y].z + mesh.vertices[corners.z].z;
}

int main() {
  std::vector<int3> triangles(3000, int3{0, 1, 2});
  float3* vertices;
  float* out;
  GPU_CALL(cudaMalloc(&vertices, 1000 * sizeof(float3)));
  GPU_CALL(cudaMalloc(&out, triangles.size() * sizeof(float)));
  Mesh mesh;
  mesh.vertices = vertices;
  mesh.triangles = triangles.data();  // BUG: never copied to the GPU
  mesh.count = triangles.size();
  heights<<<12, 256>>>(out, mesh);
  GPU_CALL(cudaDeviceSynchronize());
}
