// nvcc -arch=sm_90 -o operations operations.cu && ./operations COUNT results.bin
// Runs each operation on COUNT generated triples. results.bin holds the triples, then each kernel's name and results.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <random>
#include <vector>

using u64 = unsigned long long;
using u32 = unsigned;
struct Operation { const char *name; void (*kernel)(u64 *, const u64 *); };
static std::vector<Operation> operations;

#define OP(name, ...)                                                        \
  extern "C" __global__ void name(u64 *out, const u64 *in) {                 \
    u32 i = blockIdx.x * blockDim.x + threadIdx.x;                           \
    u64 a = in[3 * i], b = in[3 * i + 1], c = in[3 * i + 2];                 \
    float x = __uint_as_float(a), y = __uint_as_float(b), z = __uint_as_float(c); \
    double p = __longlong_as_double(a), q = __longlong_as_double(b), r = __longlong_as_double(c); \
    int s = a, t = b, lane = threadIdx.x % 32;                               \
    out[i] = (__VA_ARGS__);                                                  \
  }                                                                          \
  static int name##_added = (operations.push_back({#name, name}), 0);

__device__ u64 two(u32 high, u32 low) { return u64(high) << 32 | low; }
__device__ u32 bits(float value) { return __float_as_uint(value); }
__device__ u64 bits(double value) { return __double_as_longlong(value); }

OP(add_64, a + b - c)
OP(multiply_64, a * b + c)
OP(multiply_high, __umul64hi(a, b) ^ __mul64hi(b, c))
OP(multiply_wide, (long long)s * t + u64(u32(c)) * u32(a))
OP(multiply_high_32, two(__umulhi(a, b) + c, __mulhi(s, t)))
OP(shifts, (a << (b & 63)) ^ (c >> (b & 63)) ^ ((long long)a >> (c & 63)))
OP(funnels, two(__funnelshift_l(a, b, c), __funnelshift_rc(a, b, c)))
OP(scaled, a + (b << 3) + (long long)int(c) * 16)
OP(compare_64, a < b ? c : (long long)a >= (long long)c ? a : b)
OP(extremes, two(min(u32(a), u32(b)), max(s + t, int(c))) ^ min(a, c) ^ max((long long)b, (long long)c))
OP(absolute, two(abs(s), __sad(s, t, c)))
OP(logic, (a & b) | ((~a & c) ^ 0xff00ff00ff))
OP(counts, __popcll(a) + (__clzll(b) << 8) + (__ffs(c) << 16) + (u64(__brev(a)) << 32))
OP(bytes, two(__byte_perm(a, b, c), int(char(a >> 8)) + short(b)))
OP(dots, two(__dp4a(s, t, int(c)) ^ __dp4a(u32(a), u32(b), u32(c >> 32)), __dp2a_lo(s, t, int(c)) ^ __dp2a_hi(u32(a), u32(b), u32(c))))
OP(other_dots, two(__dp2a_hi(s, t, int(c)), __dp2a_lo(u32(a), u32(b), u32(c))))
OP(divide_by_constant, a / 7 + (long long)b / 10 + int(c) / 3 + u32(a) % 1000)
OP(divide_unsigned, two(u32(a) / (u32(b) | 1), u32(c) % (u32(b) >> 12 | 1)))
OP(divide_signed, two(s / (t >> 8 | 1), int(c) % (t >> 20 | 1)))
OP(divide_64, a / (b >> (c & 63) | 1))
OP(remainder_64, (long long)a % (long long)(b >> (c & 31) >> 2 | 1))
OP(float_sum, two(bits(__fadd_rn(x, y)), bits(__fadd_rz(fabsf(y), -z))))
OP(float_sum_directed, two(bits(__fadd_ru(x, y)), bits(__fadd_rd(y, z))))
OP(float_product, two(bits(__fmul_rn(x, y)), bits(__fmul_rd(y, z))))
OP(float_fused, two(bits(__fmaf_rn(x, y, z)), bits(__fmaf_rz(x, -y, z))))
OP(float_saturated, two(bits(__saturatef(x + y)), bits(__saturatef(x * z))))
OP(float_immediates, two(bits(x * 0.3f + 1.5f), bits((y + 0.5f) * 2.0f)))
OP(float_extremes, two(bits(fminf(x, y)), bits(fmaxf(y, -z))))
OP(float_compare, (x < y) | (x >= z) << 1 | (y == z) << 2 | (x != y) << 3 | !(y > z) << 4 | isnan(x) << 5)
OP(float_select, bits(x > y ? z : -x))
OP(float_to_int, two(__float2int_rz(x), __float2int_rd(y)))
OP(float_to_int_nearest, two(__float2int_rn(x), __float2uint_ru(y)))
OP(float_to_64, __float2ll_rz(x) ^ __float2ull_rn(y))
OP(int_to_float, two(bits(__int2float_rn(s)), bits(__uint2float_ru(b))))
OP(wide_to_float, two(bits(__ll2float_rn(a)), bits(__ull2float_rz(b))))
OP(narrow_to_float, two(bits(float(short(a))), bits(float((unsigned char)(b >> 8)))))
OP(float_round, two(bits(floorf(x)), bits(rintf(y))))
OP(float_round_up, two(bits(ceilf(x)), bits(truncf(y))))
OP(half_to_float, two(bits(__half2float(__ushort_as_half(a))), bits(__half2float(__ushort_as_half(b >> 16)))))
OP(bfloat_to_int, two(int(__bfloat162float(__ushort_as_bfloat16(a))), __half2int_rz(__ushort_as_half(b))))
OP(float_widths, bits(double(x)) ^ bits(float(q)))
OP(double_arithmetic, bits(__fma_rn(p, q, r)) ^ bits(__dadd_rn(p, r)) ^ bits(__dmul_rn(q, r)))
OP(double_to_int, __double2ll_rd(p) ^ u32(__double2int_rz(q)) ^ u64(p < r) << 40)
OP(int_to_double, bits(double(s)) ^ bits(__ll2double_rn(b)) ^ bits(floor(r)))
OP(bin_index, u32(int((x - 0.25f) * 37.5f)))
OP(shuffle_index, two(__shfl_sync(~0u, s, t & 31), __shfl_sync(~0u, t, c & 7, 8)))
OP(shuffle_sideways, two(__shfl_up_sync(~0u, s, 3) + __shfl_down_sync(~0u, t, 5, 16), __shfl_xor_sync(~0u, s, 9)))
OP(votes, two(__ballot_sync(~0u, s & 1), __any_sync(~0u, (t & 31) == 0) | __all_sync(~0u, t & 63) << 1))
OP(reductions, two(__reduce_add_sync(~0u, s) ^ __reduce_max_sync(~0u, t), __reduce_min_sync(~0u, u32(c)) ^ __reduce_xor_sync(~0u, a)))
OP(lane_rank, __popc(__ballot_sync(~0u, t & 2) & ((1u << lane) - 1)))

#define HALVES(word) (*reinterpret_cast<const __half2 *>(&word))
#define BFLOATS(word) (*reinterpret_cast<const __nv_bfloat162 *>(&word))
__device__ u32 bits(__half2 value) { return *reinterpret_cast<u32 *>(&value); }
__device__ u32 bits(__nv_bfloat162 value) { return *reinterpret_cast<u32 *>(&value); }
__device__ u32 bits(__half value) { return __half_as_ushort(value); }
__device__ u32 bits(__nv_bfloat16 value) { return __bfloat16_as_ushort(value); }

OP(half_sum, two(bits(__hadd2(HALVES(a), HALVES(b))), bits(__hsub2_sat(HALVES(b), __habs2(HALVES(c))))))
OP(half_product, two(bits(__hmul2(HALVES(a), HALVES(b))), bits(__hmul2(__low2half2(HALVES(b)), __high2half2(HALVES(c))))))
OP(half_fused, two(bits(__hfma2(HALVES(a), HALVES(b), HALVES(c))), bits(__hfma2_relu(HALVES(c), __float2half2_rn(0.3f), HALVES(a)))))
OP(half_single, two(bits(__hadd(HALVES(a).y, HALVES(b).x)), bits(__hfma(HALVES(a).x, HALVES(c).y, __float2half(1.5f)))))
OP(half_extremes, two(bits(__hmin2(HALVES(a), HALVES(b))), bits(__hmax2_nan(HALVES(b), HALVES(c)))))
OP(half_compare, two(bits(__hlt2(HALVES(a), HALVES(b))), __hgeu2_mask(HALVES(b), HALVES(c))) ^ __hbne2(HALVES(a), HALVES(c)) ^ __hgt(HALVES(a).y, HALVES(c).x) << 1)
OP(bfloat_sum, two(bits(__hadd2(BFLOATS(a), BFLOATS(b))), bits(__hmul2(BFLOATS(b), __hneg2(BFLOATS(c))))))
OP(bfloat_fused, two(bits(__hfma2(BFLOATS(a), BFLOATS(b), BFLOATS(c))), bits(__hfma2(BFLOATS(c), __float2bfloat162_rn(0.3f), BFLOATS(a)))))
OP(bfloat_extremes, two(bits(__hmax2(BFLOATS(a), BFLOATS(b))), __hle2_mask(BFLOATS(b), BFLOATS(c))) ^ __hlt(BFLOATS(a).y, BFLOATS(c).x))
OP(float_to_halves, two(bits(__floats2half2_rn(x, y)), bits(__floats2bfloat162_rn(y, z))))
OP(float_to_half, two(bits(__float2half_rz(x)) | bits(__float2half_ru(y)) << 16, bits(__float2bfloat16_rd(y)) | bits(__float2bfloat16_rz(z)) << 16))
OP(double_to_half, two(bits(__double2half(p)), bits(__double2bfloat16(q))))
OP(int_to_half, two(bits(__int2half_rn(s)) | bits(__ushort2half_rz(b)) << 16, bits(__int2bfloat16_rn(t))))
OP(half_round, two(bits(hfloor(HALVES(a).x)) | bits(hrint(HALVES(b).y)) << 16, (unsigned short)__half2short_rn(HALVES(c).x)))
OP(float_to_8_bits, two(__nv_cvt_float2_to_fp8x2({x, y}, __NV_SATFINITE, __NV_E4M3), __nv_cvt_float2_to_fp8x2({y, z}, __NV_SATFINITE, __NV_E5M2)))
OP(float_from_8_bits, two(bits(__half2(__nv_cvt_fp8x2_to_halfraw2(a, __NV_E4M3))), bits(__half2(__nv_cvt_fp8x2_to_halfraw2(b >> 16, __NV_E5M2)))))
OP(double_sum, bits(__dadd_rn(p, -fabs(q))))
OP(double_fused, bits(__fma_rn(p, q, r)))
OP(double_directed, bits(__dadd_rz(p, q)) ^ bits(__dmul_ru(q, r)) ^ bits(__fma_rd(p, r, q)))
OP(double_extremes, bits(fmin(p, q)) ^ bits(fmax(q, r)))
OP(double_narrowed, two(bits(__double2float_rz(p)), __double2uint_ru(q)))
OP(wide_to_double, bits(__ull2double_rz(a)) ^ bits(__ll2double_ru(b)))
OP(float_divide, two(bits(x / y), bits(__frcp_rn(z))))
OP(float_root, bits(sqrtf(x)))
OP(double_divide, bits(p / q))
OP(double_root, bits(sqrt(p)))
OP(float_scaled, two(bits(x * y * 0.5f), bits(x < y ? 1.0f : 0.0f)))
OP(packed_integers, two(__vadd2(a, b) ^ __vmaxs2(b, c), __vminu2(a, c) ^ __vsub2(c, b)))
OP(packed_bytes, two(__vabsdiffu4(a, b) ^ __vadd4(b, c), __vsadu4(a, c)))
OP(packed_extremes, two(__vimax3_s32(s, t, c) ^ __viaddmin_s32_relu(s, t, c), __viaddmax_s16x2(a, b, c) ^ __vimin_s16x2_relu(a, c)))
OP(shorts, two((unsigned short)min(short(a), short(b)) | u32(short(a) / (short(c) | 1)) << 16, short(-short(a)) * (unsigned short)b))
OP(multiply_24, two(__mul24(s, t), __umul24(b, c)) ^ __usad(a, b, c))
OP(matches, two(__match_any_sync(~0u, s & 3), __match_any_sync(~0u, b & 0x100000001)))
OP(match_all, [&] { int same; u32 mask = __match_all_sync(~0u, i / 48, &same); return two(mask, same); }())

#define PTX(text) [&] { u32 d; asm(text : "=r"(d) : "r"(u32(a)), "r"(u32(b)), "r"(u32(c)), "r"(u32(c >> 32))); return d; }()
OP(fields, two(PTX("bfe.s32 %0, %1, %2, %3;") ^ PTX("bfe.u32 %0, %1, 5, 9;"), PTX("bfi.b32 %0, %1, %2, %3, %4;")))
OP(bit_search, two(PTX("bfind.s32 %0, %1;") ^ PTX("bfind.shiftamt.u32 %0, %2;") << 8, PTX("bmsk.clamp.b32 %0, %1, %2;") ^ PTX("szext.wrap.s32 %0, %1, %3;")))
OP(byte_modes, two(PTX("prmt.b32.f4e %0, %1, %2, %3;") ^ PTX("prmt.b32.rc8 %0, %2, %3, %1;") ^ PTX("prmt.b32.ecl %0, %3, %1, %2;"), PTX("prmt.b32.b4e %0, %1, %2, %3;") ^ PTX("prmt.b32.ecr %0, %2, %3, %1;") ^ PTX("prmt.b32.rc16 %0, %3, %1, %2;")))
OP(carries, two(PTX("{.reg .b32 t; add.cc.u32 t, %1, %2; addc.cc.u32 t, t, %3; addc.u32 %0, t, %4;}"), PTX("{.reg .b32 t; sub.cc.u32 t, %1, %2; subc.cc.u32 t, t, %3; madc.hi.u32 %0, t, %4, %1;}")))
OP(saturated, two(PTX("add.sat.s32 %0, %1, %2;") ^ PTX("cvt.sat.s8.s32 %0, %3;"), PTX("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;") ^ PTX("cvt.pack.sat.s16.s32 %0, %2, %3;")))
OP(float_forms, two(PTX("max.NaN.f32 %0, %1, %2;") ^ PTX("cvt.rna.tf32.f32 %0, %3;"), PTX("fma.rn.ftz.sat.f32 %0, %1, %2, %3;") ^ PTX("cvt.rzi.sat.u8.f32 %0, %4;")))
OP(half_forms, two(PTX("cvt.rn.relu.f16x2.f32 %0, %1, %2;") ^ PTX("cvt.rn.satfinite.bf16x2.f32 %0, %2, %3;"), PTX("add.ftz.f16x2 %0, %1, %3;")))
OP(nan_to_int, two(__float2int_rz(__uint_as_float(a | 0x7fc00000)), __double2int_rz(__longlong_as_double(b | 0x7ff8000000000000))) ^ __float2ll_rz(__uint_as_float(c | 0x7fc00000)) >> 1)
OP(nan_to_unsigned, two(__float2uint_rz(__uint_as_float(a | 0x7fc00000)), __double2uint_rz(__longlong_as_double(b | 0x7ff8000000000000))) ^ __double2ull_rz(__longlong_as_double(c | 0x7ff8000000000000)) >> 1)
OP(nth_set_bit, two(__fns(a, b & 31, int(c) % 8), __fns(a & b, c & 31, int(c >> 32) % 34)))
OP(double_divide_directed, bits(c & 1 ? __ddiv_rz(p, q) : c & 2 ? __ddiv_ru(p, q) : __ddiv_rd(p, q)))
OP(double_root_directed, bits(c & 1 ? __dsqrt_ru(p) : c & 2 ? __dsqrt_rz(p) : c & 4 ? __drcp_rd(p) : __drcp_ru(p)))

// Only a few bits of each half are kept, so that the two sources often tie.
#define WITH_FLAGS(function, x, y) [&] { bool high, low; u32 kept = function(x, y, &high, &low); return two(high << 1 | low, kept); }()
OP(packed_least_flags, WITH_FLAGS(__vibmin_u16x2, a & 0x80018001, b & 0x80018001) ^ WITH_FLAGS(__vibmin_s16x2, b & 0x80018001, c & 0x80018001) << 2)
OP(packed_most_flags, WITH_FLAGS(__vibmax_u16x2, a & 0x80018001, b & 0x80018001) ^ WITH_FLAGS(__vibmax_s16x2, b & 0x80018001, c & 0x80018001) << 2)

/** Edge cases, small integers, floats and doubles of ordinary size, and plain noise. */
static u64 generate(std::mt19937_64 &random) {
  static const u32 edges[] = {0, 1, 31, 32, 0x7fffffff, 0x80000000, 0xffffffff, 0x7f800000, 0xff800000, 0x7fc00000, 0x3f800000, 0x3f000000, 0x4f000000, 0x00400000};
  auto ordinary = [&] { return (double(random() % 2000001) - 1000000) / (1 << random() % 20); };
  auto word = [&]() -> u32 {
    u32 kind = random() % 4, made = random();
    float number = ordinary();
    if (kind == 0) return edges[random() % (sizeof edges / 4)];
    if (kind == 1) return made % 5000;
    if (kind == 2) memcpy(&made, &number, 4);
    return made;
  };
  u64 made = u64(word()) << 32 | word();
  double number = ordinary();
  if (random() % 4 == 0) memcpy(&made, &number, 8);
  return made;
}

int main(int, char **argv) {
  u32 count = atoi(argv[1]);
  std::mt19937_64 random(1);
  std::vector<u64> inputs(3 * count), results(count);
  for (u64 &input : inputs) input = generate(random);
  u64 *in, *out;
  cudaMalloc(&in, 24 * count), cudaMalloc(&out, 8 * count);
  cudaMemcpy(in, inputs.data(), 24 * count, cudaMemcpyHostToDevice);
  FILE *file = fopen(argv[2], "wb");
  u64 head = count;
  fwrite(&head, 8, 1, file), fwrite(inputs.data(), 24, count, file);
  for (auto [name, kernel] : operations) {
    kernel<<<count / 32, 32>>>(out, in);
    if (cudaMemcpy(results.data(), out, 8 * count, cudaMemcpyDeviceToHost)) return 1;
    char padded[32] = {};
    strncpy(padded, name, 31);
    fwrite(padded, 32, 1, file), fwrite(results.data(), 8, count, file);
  }
  return fclose(file);
}
