// Copies strings into slots that an earlier pass has sized.
#include "util.cuh"
struct Slot {
  int offset;
  int capacity;
};

__device__ char folded(char c) {
  return c >= 'A' && c <= 'Z' ? c + 32 : c;
}

__device__ void copy_into(char* arena, const Slot& slot, const char* text, int length) {
  assert(length <= slot.capacity);
  for (int k = 0; k < length; k++) arena[slot.offset + k] = folded(text[k]);
}

__global__ void pack(const char* text, const int* starts, const int* lengths, const Slot* slots, char* arena, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  assert(starts[i] >= 0);
  copy_into(arena, slots[i], text + starts[i], lengths[i]);
}

int main() {
  const int n = 1000;
  std::vector<int> starts(n), lengths(n), characters(n);
  std::vector<char> text;
  for (int i = 0; i < n; i++) {
    starts[i] = text.size();
    characters[i] = 4 + rnd() % 20;
    for (int k = 0; k < characters[i]; k++) {
      if (i == 421 && k < 3) text.push_back((char)0xc3), text.push_back((char)0xa9);
      else text.push_back('A' + rnd() % 26);
    }
    lengths[i] = text.size() - starts[i];
  }
  std::vector<Slot> slots(n);
  int used = 0;
  for (int i = 0; i < n; i++) {
    slots[i] = {used, characters[i]};
    used += characters[i];
  }
  printf("length %d capacity %d\n", lengths[421], slots[421].capacity);
  char* d_text = upload("text", text);
  int* d_starts = upload("starts", starts);
  int* d_lengths = upload("lengths", lengths);
  Slot* d_slots = upload("slots", slots);
  pack<<<(n + 127) / 128, 128>>>(d_text, d_starts, d_lengths, d_slots, zeros<char>(used), n);
  launched();
  return 0;
}
