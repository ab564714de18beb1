// Instructions that NVIDIA's libraries seldom hold, as seeds for the decoder's tables. Compiled, never run.

#define JOIN(a, b) a##b
#define NAME(n) JOIN(k, n)
// Runs a PTX statement on registers of each size, once with values that differ by lane and once with uniform ones.
#define RUN(text, i)                                                                                       \
  {                                                                                                        \
    unsigned a = p[i], b = p[i + 1], c = p[i + 2], d = p[i + 3];                                           \
    unsigned long long x = q[i], y = q[i + 1], z = (unsigned long long)(q + i);                            \
    unsigned short h = p[i + 4], g = p[i + 5];                                                             \
    asm volatile("{.reg .pred p, q; .reg .b32 a, b, c, d; .reg .b64 x, y, z; .reg .b16 h, g;"              \
                 "mov.b32 a, %0; mov.b32 b, %1; mov.b32 c, %2; mov.b32 d, %3; mov.b64 x, %4;"              \
                 "mov.b64 y, %5; mov.b64 z, %6; mov.b16 h, %7; mov.b16 g, %8; setp.ne.u32 p, d, 5;" text   \
                 "; selp.b32 %0, a, 1, p; mov.b32 %1, b; mov.b32 %2, c; mov.b32 %3, d; mov.b64 %4, x;"     \
                 "mov.b64 %5, y; mov.b16 %7, h;}"                                                          \
                 : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+l"(x), "+l"(y), "+l"(z), "+h"(h), "+h"(g)::"memory"); \
    p[i] = a, p[i + 1] = b, p[i + 2] = c, p[i + 3] = d, q[i] = x, q[i + 1] = y, p[i + 4] = h;              \
  }
#define K(text) __global__ void NAME(__COUNTER__)(unsigned *p, unsigned long long *q) { RUN(text, threadIdx.x) RUN(text, 64) }

#define SPACES(M, op) M(op ".global", "z") M(op ".shared", "d") M(op, "z")
#define ATOMICS(op, at)                                                                                    \
  K("atom" op ".add.u32 a, [" at "], b; atom" op ".min.s32 b, [" at "+4], c; atom" op ".inc.u32 c, [" at "], a;" \
    "atom" op ".cas.b32 a, [" at "], b, c; atom" op ".cas.b64 x, [" at "], x, y; atom" op ".exch.b64 y, [" at "], x;" \
    "atom" op ".add.f32 a, [" at "], b; atom" op ".add.f64 x, [" at "], y; atom" op ".add.noftz.f16x2 b, [" at "], a;" \
    "atom" op ".max.u64 y, [" at "], x; atom" op ".xor.b32 c, [" at "], b; atom" op ".cas.b16 h, [" at "], h, g;"  \
    "red" op ".add.u32 [" at "], 1; red" op ".and.b64 [" at "], x; red" op ".add.f32 [" at "], a;"             \
    "red" op ".add.f64 [" at "], x; red" op ".max.s32 [" at "], a; red" op ".add.noftz.f16x2 [" at "], a")
SPACES(ATOMICS, ".relaxed.gpu") SPACES(ATOMICS, ".release.sys") SPACES(ATOMICS, ".relaxed.cta")
#define ACCESSES(op, at)                                                                                   \
  K("ld" op ".u8 a, [" at "]; ld" op ".s8 b, [" at "+1]; ld" op ".s16 c, [" at "+-2]; ld" op ".v2.b64 {x, y}, [" at "];" \
    "st" op ".u8 [" at "], a; st" op ".u16 [" at "], b; st" op ".b32 [" at "], c; st" op ".b64 [" at "], x;"   \
    "st" op ".v2.b64 [" at "+16], {y, x}; ld" op ".b32 a, [" at "+64]; ld" op ".b64 x, [" at "+72]")
SPACES(ACCESSES, ".volatile") SPACES(ACCESSES, ".relaxed.gpu") SPACES(ACCESSES, ".relaxed.cta") SPACES(ACCESSES, "")
ACCESSES(".global.cg", "z") ACCESSES(".global.cs", "z") ACCESSES(".local", "d")
ACCESSES(".global.L1::no_allocate", "z") ACCESSES(".global.L1::evict_last", "z") ACCESSES(".global.L1::evict_first", "z")
#define LOADS(op) K("ld" op ".u16 a, [z]; ld" op ".b32 b, [z+4]; ld" op ".b64 x, [z+8]; ld" op ".v2.b64 {y, z}, [z+16]")
LOADS(".global.cg.L2::128B") LOADS(".global.nc.L2::128B") LOADS(".relaxed.gpu.global.L2::128B") LOADS(".global.cg.L2::64B")
K("ld.global.nc.L1::no_allocate.L2::128B.v4.b32 {a, b, c, d}, [z]; ld.global.L2::64B.b64 x, [z+32]; ld.global.lu.b64 y, [z+40]")
K("ld.acquire.sys.b32 a, [z]; st.release.gpu.b32 [z], b; ld.mmio.relaxed.sys.global.b32 c, [z]; ld.const.s8 d, [d]")
K("prefetch.global.L2 [z]; prefetch.global.L1 [z+8]; prefetch.L2 [z]; prefetch.local.L1 [d]; isspacep.shared p, z")
K("fence.sc.sys; fence.acq_rel.gpu; fence.sc.cta; membar.gl; nanosleep.u32 a; nanosleep.u32 100; pmevent 3; @p brkpt")
K("bar.sync a, b; bar.sync 3, 64; bar.arrive 2, b; bar.arrive 1, 96; bar.arrive a, 64; bar.red.popc.u32 c, 1, p; bar.red.and.pred p, a, b, !p")
K("barrier.sync a; barrier.sync 1, b; barrier.red.or.pred p, 0, p; bar.warp.sync a; activemask.b32 b; @p trap")
K("shfl.sync.up.b32 a|p, b, c, d, -1; shfl.sync.idx.b32 b, a, 3, d, c; shfl.sync.bfly.b32 c, c, a, 31, -1; shfl.sync.down.b32 d|p, d, 1, 31, a")
K("vote.sync.uni.pred p, p, a; vote.sync.ballot.b32 b, !p, -1; match.any.sync.b64 c, x, -1; match.all.sync.b32 d|p, a, -1")
K("mov.u32 a, %%clock; mov.u64 x, %%clock64; mov.u64 y, %%globaltimer; mov.u32 b, %%smid; mov.u32 c, %%lanemask_gt; mov.u32 d, %%warpid")
K("bfind.s32 a, a; bfind.shiftamt.u32 b, b; brev.b32 c, c; popc.b64 d, x; bfe.s32 a, a, b, c; bfi.b32 b, a, b, c, d; fns.b32 c, a, b, c")
K("prmt.b32.f4e a, a, b, c; prmt.b32.rc8 b, a, b, 3; bmsk.wrap.b32 c, a, b; szext.clamp.s32 d, d, c; shf.l.wrap.b32 a, a, b, c")
K("dp4a.u32.s32 a, a, b, c; dp2a.hi.s32.s32 b, a, b, 7; sad.s32 c, a, b, c; vabsdiff4.u32.u32.u32.add d, a, b, c; mad24.hi.s32 a, a, b, c")
K("mad.hi.sat.s32 a, a, b, c; add.sat.s32 b, a, b; mul.hi.s64 x, x, y; div.s64 y, x, y; rem.u32 c, c, d; abs.s64 x, x; min.s64 y, y, x")
K("cvt.pack.sat.s8.s32.b32 a, a, b, c; cvt.pack.sat.u16.s32 b, a, b; cvt.sat.u8.s32 c, c; cvt.rzi.s8.f32 d, d; cvt.rmi.u64.f64 x, x")
K("cvt.rn.f16.s16 h, g; cvt.rpi.s16.f16 g, h; cvt.f64.f16 x, g; cvt.rz.f16.f64 h, y; cvt.rm.f32.u64 a, y; cvt.rni.f16.f16 h, h; cvt.rn.f32.s8 b, b")
K("ex2.approx.f16x2 a, a; tanh.approx.f16 h, g; tanh.approx.f32 b, b; sin.approx.ftz.f32 c, c; rsqrt.approx.f64 x, x; div.rz.f64 y, x, y")
K("fma.rn.sat.f16x2 a, a, b, c; set.ltu.u32.f16x2 b, a, b; setp.nan.f16x2 p|q, a, c; abs.f16x2 c, c; set.ge.f32.f32 d, a, d; testp.subnormal.f64 p, x")
K("ldmatrix.sync.aligned.m8n8.x2.trans.b16 {a, b}, [z]; movmatrix.sync.aligned.m8n8.trans.b16 c, a")
K("mma.sync.aligned.m8n8k32.row.col.satfinite.s32.u4.s4.s32 {a, b}, {c}, {d}, {a, b}; mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {c, d}, {a, b}, {c}, {c, d}")

#if __CUDA_ARCH__ >= 800
K("redux.sync.min.s32 a, a, -1; redux.sync.xor.b32 b, b, c; redux.sync.add.u32 c, c, -1; max.NaN.f32 d, d, a; min.bf16x2 a, a, b")
K("cvt.rn.relu.bf16x2.f32 a, a, b; cvt.rz.f16x2.f32 b, b, c; cvt.rna.tf32.f32 c, c; fma.rn.relu.bf16x2 d, a, b, d; max.NaN.f16 h, h, g")
K("cp.async.cg.shared.global [a], [z], 16; cp.async.ca.shared.global [b+8], [z+8], 8; @p cp.async.cg.shared.global.L2::128B [c], [z+32], 16")
K("cp.async.ca.shared.global [a], [z], 4, b; cp.async.cg.shared.global.L2::256B [a+16], [z], 16, p; cp.async.commit_group; cp.async.wait_group 2")
K("createpolicy.range.L2::evict_first.b64 x, [z], 1024, 8192; createpolicy.range.L2::evict_last.b64 y, [z], a, b")
K("createpolicy.fractional.L2::evict_last.b64 x, 0.5; ld.global.L2::cache_hint.b32 a, [z], x; st.global.L2::cache_hint.b32 [z], b, y;"
  "cp.async.cg.shared.global.L2::cache_hint [c], [z], 16, x; discard.global.L2 [z], 128; applypriority.global.L2::evict_normal [z], 128")
K("mbarrier.init.shared.b64 [a], b; mbarrier.arrive.shared.b64 x, [a]; mbarrier.test_wait.shared.b64 p, [a], x; mbarrier.inval.shared.b64 [a];"
  "mbarrier.arrive_drop.noComplete.shared.b64 y, [a], c; cp.async.mbarrier.arrive.shared.b64 [a]; cp.async.mbarrier.arrive.noinc.shared.b64 [b]")
K("mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {a, b, c, d}, {a, b}, {c, d}, {a, b, c, d}, d, 1")
K("mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 {a, b, c, d}, {a, b}, {c, d}, {a, b, c, d}, d, 0")
K("mma.sync.aligned.m16n8k128.row.col.s32.b1.b1.s32.and.popc {a, b, c, d}, {a, b}, {c}, {a, b, c, d}")
K("mma.sync.aligned.m8n8k4.row.col.rz.f64.f64.f64.f64 {x, y}, {x}, {y}, {x, y}")
#endif
#if __CUDA_ARCH__ >= 890
K("cvt.rn.satfinite.e4m3x2.f32 h, a, b; cvt.rn.f16x2.e5m2x2 c, g; cvt.rn.satfinite.relu.e5m2x2.f16x2 g, d; add.u16 h, h, g")
K("mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e5m2.f32 {a, b, c, d}, {a, b, c, d}, {c, d}, {a, b, c, d}")
#endif
#if __CUDA_ARCH__ >= 900
K("elect.sync a|p, -1; mapa.shared::cluster.u32 b, b, c; getctarank.u64 c, z; mov.u32 d, %%cluster_ctarank; griddepcontrol.wait; griddepcontrol.launch_dependents")
K("barrier.cluster.arrive.relaxed; barrier.cluster.wait; fence.acq_rel.cluster; fence.proxy.async; fence.proxy.alias; fence.mbarrier_init.release.cluster")
K("cvt.rn.tf32.f32 a, a; cvt.rz.relu.tf32.f32 b, b; cvt.rn.bf16.s32 h, c; cvt.rzi.s32.bf16 d, g; add.rn.bf16x2 c, a, b")
K("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [a], {a, b, c, d}; min.relu.s16x2 a, a, b; add.u16x2 b, b, c; max.relu.s32 c, c, d")
K("mbarrier.arrive.expect_tx.shared.b64 x, [a], b; mbarrier.try_wait.parity.shared.b64 p, [a], c, d; mbarrier.expect_tx.shared.b64 [b], c;"
  "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [c]; mbarrier.complete_tx.shared::cluster.b64 [d], a")
K("st.async.shared::cluster.mbarrier::complete_tx::bytes.b64 [a], x, [b]; red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [a], c, [b]")
K("red.global.add.v4.f32 [z], {a, b, c, d}; atom.global.add.noftz.v2.bf16x2 {a, b}, [z], {c, d}; red.global.add.noftz.bf16 [z], h; ld.shared::cluster.b32 c, [d]")
K("multimem.ld_reduce.add.v4.f32 {a, b, c, d}, [z]; multimem.ld_reduce.acquire.sys.add.acc::f32.v2.bf16x2 {a, b}, [z+16]; multimem.st.b64 [z], x; multimem.red.add.u32 [z], a")
#define MULTIMEM(op) K("multimem.ld_reduce." op ".s32 a, [z]; multimem.ld_reduce." op ".u32 b, [z+8]; multimem.ld_reduce." op ".s64 x, [z+16]; multimem.ld_reduce." op ".u64 y, [z+24]")
MULTIMEM("min") MULTIMEM("max")
K("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster.L2::cache_hint [a], [z], b, [c], h, x;"
  "cp.async.bulk.global.shared::cta.bulk_group [z], [a], b; cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [z], [a], b;"
  "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [a], [d], b, [c];"
  "cp.async.bulk.prefetch.L2.global [z], b; cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 1")
#define TENSOR(dimensions, at)                                                                             \
  K("cp.async.bulk.tensor." dimensions ".shared::cluster.global.mbarrier::complete_tx::bytes [a], [z, " at "], [b];" \
    "cp.async.bulk.tensor." dimensions ".shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster.L2::cache_hint [a], [z, " at "], [b], h, x;" \
    "cp.async.bulk.tensor." dimensions ".global.shared::cta.bulk_group [z, " at "], [a];"                  \
    "cp.reduce.async.bulk.tensor." dimensions ".global.shared::cta.add.bulk_group [z, " at "], [a];"       \
    "cp.async.bulk.prefetch.tensor." dimensions ".L2.global [z, " at "]; prefetch.tensormap [z]")
TENSOR("1d", "{c}") TENSOR("3d", "{c, d, a}") TENSOR("5d", "{c, d, a, b, c}")
K("cp.async.bulk.tensor.3d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes [a], [z, {b, c, d}], [b], {h};"
  "fence.proxy.tensormap::generic.acquire.gpu [z], 128; fence.proxy.tensormap::generic.release.sys")
#endif
#ifdef __CUDA_ARCH_SPECIFIC__
// Without the launch bounds, ptxas drops the setmaxnreg instructions.
__global__ void __launch_bounds__(384, 1) roles(unsigned *p) {
  if (threadIdx.x < 128) asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
  else asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
  p[threadIdx.x] = 1;
}
#endif
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define WGMMA(shape, rest) K("wgmma.fence.sync.aligned; wgmma.mma_async" shape " {a, b, c, d}, " rest "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0")
WGMMA(".sync.aligned.m64n8k16.f32.bf16.bf16", "x, y, p, -1, 1, 1, 1") WGMMA(".sync.aligned.m64n16k16.f16.f16.f16", "{a, b, c, d}, y, 0, 1, -1, 1")
WGMMA(".sync.aligned.m64n8k32.f32.e5m2.e4m3", "{a, b, c, d}, y, p, 1, 1") WGMMA(".sync.aligned.m64n8k32.s32.u8.s8", "{a, b, c, d}, y, p")
WGMMA(".sp.sync.aligned.m64n8k32.f32.f16.f16", "x, y, d, 0, p, 1, 1, 0, 0") WGMMA(".sync.aligned.m64n8k256.s32.b1.b1.and.popc", "x, y, 1")
#endif
#if __CUDA_ARCH__ >= 1000
K("fma.rn.ftz.f32x2 x, x, y, x; add.rz.f32x2 y, x, y; mul.f32x2 x, x, y; max.f32 a, a, b, c; st.bulk.weak.shared::cta [d], 64, 0")
K("cvt.rz.satfinite.ue8m0x2.f32 h, a, b; cvt.rn.satfinite.e2m3x2.f32 g, c, d; cvt.rn.f16x2.e3m2x2 a, g; .reg .b8 n; cvt.rn.satfinite.e2m1x2.f32 n, a, b; cvt.rn.f16x2.e2m1x2 c, n")
K("ld.global.v4.b64 {x, y, z, _}, [z]; st.global.v8.b32 [z], {a, b, c, d, a, b, c, d}; ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {a, b}, [c]")
K("clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 [a], [b]")
#endif
#if defined(__CUDA_ARCH_FEAT_SM100_ALL) || defined(__CUDA_ARCH_FEAT_SM103_ALL)
#define TCGEN(group, lanes)                                                                                \
  K("tcgen05.alloc" group ".sync.aligned.shared::cta.b32 [a], 64; tcgen05.relinquish_alloc_permit" group ".sync.aligned;" \
    "tcgen05.mma" group ".kind::f16 [a], x, y, b, p; tcgen05.mma" group ".kind::tf32 [a], [c], y, b, " lanes ", p, 3;" \
    "tcgen05.mma.sp" group ".kind::f8f6f4 [a], x, y, [d], b, p; tcgen05.mma" group ".kind::f8f6f4 [a], [c], y, b, 1;" \
    "tcgen05.mma" group ".kind::mxf8f6f4.block_scale [a], x, y, b, [c], [d], p;"                           \
    "tcgen05.mma" group ".kind::mxf4nvf4.block_scale.block16 [a], x, y, b, [c], [d], p;"                   \
    "tcgen05.cp" group ".32x128b.warpx4 [a], x; tcgen05.cp" group ".128x256b [b], y; tcgen05.shift" group ".down [a];" \
    "tcgen05.commit" group ".mbarrier::arrive::one.shared::cluster.multicast::cluster.b64 [b], h;"         \
    "tcgen05.fence::before_thread_sync; tcgen05.dealloc" group ".sync.aligned.b32 a, 64")
TCGEN(".cta_group::1", "{a, b, c, d}") TCGEN(".cta_group::2", "{a, b, c, d, a, b, c, d}")
K("tcgen05.ld.sync.aligned.16x256b.x1.b32 {a, b, c, d}, [a]; tcgen05.wait::ld.sync.aligned; tcgen05.st.sync.aligned.32x32b.x2.unpack::16b.b32 [d], {a, b};"
  "tcgen05.wait::st.sync.aligned; tcgen05.ld.sync.aligned.16x32bx2.x1.pack::16b.b32 {c}, [d], 8; redux.sync.max.abs.NaN.f32 a, a, -1")
#endif
#if defined(__CUDA_ARCH_FEAT_SM120_ALL) || defined(__CUDA_ARCH_FEAT_SM121_ALL)
K("mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e3m2.f32 {a, b, c, d}, {a, b, c, d}, {c, d}, {a, b, c, d}")
K("mma.sync.aligned.m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3 {a, b, c, d}, {a, b, c, d}, {c, d}, {a, b, c, d}, a, {0, 1}, b, {0, 2}")
K("mma.sync.aligned.m16n8k32.row.col.kind::mxf8f6f4.block_scale.f32.e4m3.e2m1.f32.ue8m0 {a, b, c, d}, {a, b, c, d}, {c, d}, {a, b, c, d}, a, {h, g}, b, {h, g}")
#endif
