"""A bootstrap particle filter with systematic resampling, in plain PyTorch."""
import torch

PARTICLES = 2000


class Filter:
    def __init__(self):
        self.state = torch.randn(PARTICLES, 4).cuda()
        self.weights = torch.full((PARTICLES,), 1 / PARTICLES).cuda()

    def predict(self, dt):
        noise = 0.05 * torch.randn(PARTICLES, 4).cuda()
        self.state[:, :2] += dt * self.state[:, 2:]
        self.state += noise

    def update(self, seen):
        error = self.state[:, :2] - seen
        likelihood = torch.exp(-0.5 * (error * error).sum(1))
        self.weights = self.weights * likelihood
        self.weights = self.weights / self.weights.sum()

    def prune(self, least):
        self.weights = self.weights * (self.weights > least)

    def resample(self):
        cdf = self.weights.cumsum(0)
        points = ((torch.arange(PARTICLES) + 0.5) / PARTICLES).cuda()
        parents = torch.searchsorted(cdf, points)
        bad = (parents.cpu() >= PARTICLES).nonzero().flatten().tolist()
        print("truth: bad parents", bad[:1], bad[-1:], flush=True)
        self.state = self.state[parents]
        self.weights = torch.full((PARTICLES,), 1 / PARTICLES).cuda()

    def estimate(self):
        return (self.state * self.weights[:, None]).sum(0)


def track(steps):
    position = torch.zeros(2)
    for _ in range(steps):
        position = position + torch.tensor([0.1, 0.05])
        yield (position + 0.1 * torch.randn(2)).cuda()


def main():
    torch.manual_seed(1)
    tracker = Filter()
    for step, seen in enumerate(track(6)):
        tracker.predict(0.1)
        tracker.update(seen)
        if step >= 3:
            tracker.prune(0.3 / PARTICLES)
        tracker.resample()
        torch.cuda.synchronize()
        print(step, tracker.estimate().tolist(), flush=True)


main()
