"""A dynamic range compressor: the energy of each frame picks a gain from a curve in decibels."""
import torch
import triton
import triton.language as tl

FRAME, FRAMES, STEPS = 256, 1000, 512


@triton.jit
def apply_window(audio_ptr, window_ptr, out_ptr, FRAME: tl.constexpr):
    i = tl.arange(0, FRAME)
    at = tl.program_id(0) * FRAME + i
    tl.store(out_ptr + at, tl.load(audio_ptr + at) * tl.load(window_ptr + i))


@triton.jit
def frame_energy(frames_ptr, energy_ptr, FRAME: tl.constexpr):
    f = tl.program_id(0)
    x = tl.load(frames_ptr + f * FRAME + tl.arange(0, FRAME))
    tl.store(energy_ptr + f, tl.sum(x * x) / FRAME)


@triton.jit
def gains_in_place(energy_ptr, curve_ptr, frames, floor_db, steps_per_db, steps, BLOCK: tl.constexpr):
    f = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    live = f < frames
    energy = tl.load(energy_ptr + f, mask=live, other=1.0)
    db = 3.0103 * tl.log2(energy)
    step = ((db - floor_db) * steps_per_db).to(tl.int32)
    step = tl.minimum(step, steps - 1)
    gain = tl.load(curve_ptr + step, mask=live)
    tl.store(energy_ptr + f, gain, mask=live)


@triton.jit
def scale_frames(audio_ptr, gain_ptr, FRAME: tl.constexpr):
    at = tl.program_id(0) * FRAME + tl.arange(0, FRAME)
    tl.store(audio_ptr + at, tl.load(audio_ptr + at) * tl.load(gain_ptr + tl.program_id(0)))


def compress(audio, window, curve):
    frames = torch.empty_like(audio)
    energy = torch.empty(FRAMES, device="cuda")
    print("energy", hex(energy.data_ptr()), "curve", hex(curve.data_ptr()), flush=True)
    apply_window[(FRAMES,)](audio, window, frames, FRAME)
    frame_energy[(FRAMES,)](frames, energy, FRAME)
    gains_in_place[(triton.cdiv(FRAMES, 256),)](energy, curve, FRAMES, -120.0, 4.0, STEPS, 256)
    scale_frames[(FRAMES,)](audio, energy, FRAME)
    return audio


def main():
    window = torch.hann_window(FRAME).cuda()
    curve = torch.linspace(4, 0.5, STEPS).cuda()
    tone = torch.sin(torch.arange(FRAME) * 0.2).repeat(FRAMES, 1)
    print(compress(tone.cuda(), window, curve).cpu().abs().max())
    tone[613] = 0  # a dropped packet
    print(compress(tone.cuda(), window, curve).cpu().abs().max())


main()
