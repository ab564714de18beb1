# Usage: python cost.py [PREFIX...], on a machine with a GPU, PyTorch and transformers.
# Times training steps under each prefix of the command line, and compares them and their losses with the first one's.
# A machine's speed drifts by more than the recorder costs, and one process differs from the next. So each prefix has
# several processes, which take short turns on the same two processors, and each turn is compared with its neighbour.
import json
import os
import shlex
import statistics
import subprocess
import sys
from pathlib import Path

PREFIXES = sys.argv[1:] or ["", "faultline capture --"]
# For each model: the processes per prefix, the warm-up steps, the rounds, and the steps in one process's turn. The
# first step of a turn is not timed. Identical processes differ in speed by about as much as the recorder costs, so many
# are needed.
PLANS = {"launch-bound": (16, 80, 10, 4), "GPU-bound": (2, 2, 6, 3)}
PROCESSORS = sorted(os.sched_getaffinity(0))[-3::2]


def start(prefix):
    command = [*shlex.split(prefix), sys.executable, str(Path(__file__).with_name("train.py"))]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def ask(workers, model, steps, processors=None):
    for worker in workers:
        print(json.dumps([model, steps, processors]), file=worker.stdin, flush=True)
    return [json.loads(worker.stdout.readline()) for worker in workers]


def measure(model, rows, warm_up, rounds, steps):
    workers = [worker for row in rows for worker in row]
    # A GPU has no room for all the large models' steps at once.
    for group in [workers] if model == "launch-bound" else [[worker] for worker in workers]:
        ask(group, model, warm_up)
    times, losses = {worker: [] for worker in workers}, {worker: [] for worker in workers}
    for number in range(rounds):
        for worker in workers[:: -1 if number % 2 else 1]:
            [turn] = ask([worker], model, steps, PROCESSORS)
            times[worker].append(statistics.mean(time for time, _ in turn[1:]))
            losses[worker] += [loss for _, loss in turn]
    for column, prefix in enumerate(PREFIXES):
        ratios = [[own / first for own, first in zip(times[row[column]], times[row[0]])] for row in rows]
        costs = [statistics.median(row) - 1 for row in ratios]
        each = " ".join(f"{cost:+.1%}" for cost in costs)
        error = statistics.stdev(costs) / len(costs) ** 0.5
        step = statistics.median(time for row in rows for time in times[row[column]])
        same = all(losses[row[column]] == losses[workers[0]] for row in rows)
        print(
            f"{model}, {prefix or 'alone'}: {step * 1e3:.2f} ms, {statistics.median(sum(ratios, [])) - 1:+.1%}",
            f"± {error:.1%} (by process: {each}), losses {'the same' if same else 'DIFFERENT'}",
            flush=True,
        )


def stop(rows):
    for worker in sum(rows, []):
        worker.stdin.close()
    for worker in sum(rows, []):
        worker.wait()


rows = [[start(prefix) for prefix in PREFIXES] for _ in range(max(plan[0] for plan in PLANS.values()))]
for model, (processes, *plan) in PLANS.items():
    stop(rows[processes:])
    del rows[processes:]
    measure(model, rows, *plan)
stop(rows)
