// Evaluates small expression trees over the rows of a data set, as in symbolic regression.
#include "util.cuh"
constexpr int FEATURES = 8;
enum Op { CONSTANT, FEATURE, ADD, MULTIPLY };
struct Node {
  int op;
  int a, b;
};

__device__ __noinline__ float leaf(const Node& node, const float* features) {
  if (node.op == CONSTANT) return __int_as_float(node.a);
  return features[node.a];
}

__device__ float evaluate(const Node* nodes, int at, const float* features) {
  const Node& node = nodes[at];
  if (node.op < ADD) return leaf(node, features);
  float left = evaluate(nodes, node.a, features);
  float right = evaluate(nodes, node.b, features);
  return node.op == ADD ? left + right : left * right;
}

__global__ void fitness(const Node* nodes, const int* roots, const float* rows, const float* target, float* error, int n) {
  int row = threadIdx.x, tree = blockIdx.x;
  if (row >= n) return;
  float features[FEATURES];
  for (int f = 0; f < FEATURES; f++) features[f] = rows[row * FEATURES + f] - 0.5f;
  float miss = evaluate(nodes, roots[tree], features) - target[row];
  atomicAdd(error + tree, miss * miss);
}

std::vector<Node> nodes;
int grow(int depth) {
  Node node{FEATURE, (int)(rnd() % FEATURES), 0};
  if (depth) {
    node.op = ADD + rnd() % 2;
    node.a = grow(depth - 1);
    node.b = grow(depth - 1);
  }
  nodes.push_back(node);
  return nodes.size() - 1;
}

int main() {
  const int trees = 12, n = 64;
  std::vector<int> roots(trees);
  for (auto& r : roots) r = grow(3);
  nodes[83] = {FEATURE, 250000, 0};  // A mutation that keeps the column's id in the warehouse.
  std::vector<float> rows(n * FEATURES), target(n, 1.f);
  for (auto& x : rows) x = (rnd() % 100) / 100.f;
  CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
  fitness<<<trees, n>>>(upload("nodes", nodes), upload("roots", roots), upload("rows", rows), upload("target", target), zeros<float>(trees), n);
  launched();
  return 0;
}
