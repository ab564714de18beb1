// Fills orders from a stock of goods, with one lock for each item.
#include "util.cuh"
struct Order {
  int item, amount;
};

struct Mutex {
  int word;
  __device__ bool lock() {
    unsigned long long start = now_ns();
    while (atomicCAS(&word, 0, 1) != 0)
      if (now_ns() - start > LIMIT_NS) return false;
    __threadfence();
    return true;
  }
  __device__ void unlock() {
    __threadfence();
    atomicExch(&word, 0);
  }
};

__device__ bool take(Mutex* mutexes, volatile int* stock, Order order) {
  if (!mutexes[order.item].lock()) return false;
  int left = stock[order.item];
  if (left < order.amount) return false;
  stock[order.item] = left - order.amount;
  mutexes[order.item].unlock();
  return true;
}

__global__ void fill(const Order* orders, Mutex* mutexes, int* stock, int* filled, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  filled[i] = take(mutexes, stock, orders[i]);
}

int main() {
  const int n = 512, items = 40;
  std::vector<Order> orders(n);
  for (auto& o : orders) o = {(int)(rnd() % items), 1 + (int)(rnd() % 5)};
  std::vector<int> stock(items, 1000);
  stock[17] = 6;
  Order* d_orders = upload("orders", orders);
  Mutex* d_mutexes = zeros<Mutex>(items);
  int* d_stock = upload("stock", stock);
  int* d_filled = zeros<int>(n);
  fill<<<n / 128, 128>>>(d_orders, d_mutexes, d_stock, d_filled, n);
  launched();
  return 0;
}
