"""Cuts audio into windowed frames with pre-emphasis, ready for an FFT."""
import torch
import triton
import triton.language as tl


@triton.jit
def hann(i, width):
    return 0.5 - 0.5 * tl.cos(6.2831853 * i / width)


@triton.jit
def frame_audio(audio, frames, n_samples, hop, width, n_frames, emphasis, FFT: tl.constexpr):
    frame = tl.program_id(0)
    clip = tl.program_id(1)
    i = tl.arange(0, FFT)
    inside = i < width
    source = audio + clip * n_samples + frame * hop + i
    x = tl.load(source, mask=inside, other=0.0)
    before = tl.load(source - 1, mask=inside & (i > 0), other=0.0)
    mean = tl.sum(x, axis=0) / width
    y = ((x - mean) - emphasis * (before - mean)) * hann(i, width)
    tl.store(frames + (clip * n_frames + frame) * FFT + i, tl.where(inside, y, 0.0))


def make_frames(audio, rate, window_ms=25, hop_ms=10):
    clips, n_samples = audio.shape
    width = rate * window_ms // 1000
    hop = rate * hop_ms // 1000
    n_frames = 1 + (n_samples - width) // hop
    fft = triton.next_power_of_2(width)
    frames = torch.empty(clips, n_frames, fft, device=audio.device)
    frame_audio[(n_frames, clips)](audio, frames, hop, n_samples, width, n_frames, 0.97, FFT=fft)
    return frames


def tone(pitch, rate, seconds):
    t = torch.arange(rate * seconds) / rate
    return torch.sin(6.2831853 * pitch * t).sign() * 0.25


def main():
    rate = 16000
    audio = torch.stack([tone(pitch, rate, 5) for pitch in (250, 500)]).cuda()
    frames = make_frames(audio, rate)
    print("launched", flush=True)
    torch.cuda.synchronize()
    print(frames.shape)


main()
