#!/usr/bin/env python3
"""Usage: TRITON_CACHE_DIR=FOLDER triton-cache.py MODEL. Trains a small model for one step under torch.compile, which fills the cache.

It needs a GPU, PyTorch, torchvision and transformers. The models have random weights, so nothing is downloaded.
"""
import sys

import torch
import torch._inductor.config
from torch import nn


def language_model(name, dtype, **sizes):
    import transformers

    config = transformers.AutoConfig.for_model(name, vocab_size=1000, num_hidden_layers=1, num_attention_heads=4, hidden_size=128, **sizes)
    model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager").to("cuda", dtype).train()
    tokens = torch.randint(1000, (4, 48), device="cuda")
    return lambda: model(tokens, labels=tokens, use_cache=False).loss


def classifier(model, *shape, dtype=torch.float32):
    model = model.to("cuda", dtype).train()
    inputs, labels = torch.randn(8, *shape, device="cuda", dtype=dtype), torch.randint(10, (8,), device="cuda")
    return lambda: nn.functional.cross_entropy(model(inputs), labels, label_smoothing=0.1)


def convolutions():
    from torchvision.models.resnet import BasicBlock
    from torchvision.ops import SqueezeExcitation

    layers = [nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.Hardswish(), nn.MaxPool2d(3, 2), BasicBlock(16, 16), SqueezeExcitation(16, 4)]
    layers += [nn.Upsample(scale_factor=2, mode="bilinear"), nn.GroupNorm(4, 16), nn.AdaptiveAvgPool2d(3), nn.Flatten(), nn.Linear(144, 10)]
    return classifier(nn.Sequential(*layers), 3, 33, 33)


def tuned_products():
    torch._inductor.config.max_autotune_gemm = True
    torch._inductor.config.max_autotune_gemm_backends = "TRITON"
    layers = [nn.Linear(256, 256), nn.GELU(), nn.Dropout(0.1), nn.LayerNorm(256), nn.Linear(256, 16)]
    return classifier(nn.Sequential(*layers), 256, dtype=torch.float16)


def sequences():
    values = torch.randn(16, 300, device="cuda", requires_grad=True)
    places = torch.randint(50, (16, 300), device="cuda")

    def loss():
        sums = values.new_zeros(16, 50).scatter_add(1, places, nn.functional.softplus(values))
        return sums.sort().values.cumsum(1).logsumexp(1).var() + values.gather(1, values.argmax(1, keepdim=True)).sin().sum()

    return loss


MODELS = {
    "gpt2": lambda: language_model("gpt2", torch.float32),
    "llama": lambda: language_model("llama", torch.bfloat16, intermediate_size=344, num_key_value_heads=2),
    "convolutions": convolutions,
    "products": tuned_products,
    "sequences": sequences,
}

torch.compile(MODELS[sys.argv[1]]())().backward()
torch.cuda.synchronize()
