"""Programs for scenarios.py to run. The first argument names one."""
import json, os, resource, signal, stat, subprocess, sys, time

HEARD = [signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGALRM]
ADDED_BY_CAPTURE = ("CUDA_", "PYTHONFAULTHANDLER=", "LD_PRELOAD=", "ASAN_OPTIONS=", "FAULTLINE_RECORD_", "FAULTLINE_DUMP_")


def say(value):
    os.write(1, (json.dumps(value) + "\n").encode())


def kind(descriptor):
    return "terminal" if os.isatty(descriptor) else stat.filemode(os.fstat(descriptor).st_mode)[0]


def describe():
    numbers = [n for n in range(64) if os.path.exists(f"/proc/self/fd/{n}")]
    with open("/proc/self/status") as status:
        masks = [line.split() for line in status if line.startswith(("SigIgn", "SigBlk"))]
    with open("/proc/self/environ", "rb") as environ:
        variables = sorted(environ.read().decode("latin1").split("\0"))
    with open("/dev/stderr", "a") as errors:
        errors.write("by name\n")
    say({
        "descriptors": {n: [kind(n), os.get_blocking(n)] for n in numbers},
        "size": list(os.get_terminal_size(2)) if os.isatty(2) else None,
        "isInForeground": os.isatty(0) and os.tcgetpgrp(0) == os.getpgrp(),
        "signals": dict(masks),
        "openFiles": resource.getrlimit(resource.RLIMIT_NOFILE),
        "arguments": [os.fsencode(word).hex() for word in sys.argv[2:]],
        "environment": [each for each in variables if each and not each.startswith(ADDED_BY_CAPTURE)],
    })


def echo_on():
    descriptor = int(sys.argv[2])
    os.write(descriptor, os.read(descriptor, 100).upper())
    os.close(descriptor)
    sys.stdin.read()


def listen():
    """Names each signal that it gets, until SIGALRM."""
    signal.pthread_sigmask(signal.SIG_BLOCK, HEARD)
    say("ready")
    while (heard := signal.sigwait(HEARD)) != signal.SIGALRM:
        say(heard.name)


def wait():
    say("ready")
    say(sys.stdin.readline())


def flood():
    for n in range(30000):
        os.write(2 - n % int(sys.argv[2]), b"line %d \xff\n" % n)
    sys.exit(3)


def complain():
    for _ in range(2000):
        try:
            os.write(2, b"x" * 99 + b"\n")
        except OSError:
            pass
    say("went on")


def fail_assert():
    sys.exit("a.cu:1: lookup: block: [0,0,0], thread: [0,0,0] Assertion `row < rows` failed.")


def launch():
    subprocess.Popen(["sh", "-c", "read word; echo $word >&2; echo survived"])


def end():
    how = sys.argv[2]
    if how.isdigit():
        sys.exit(int(how))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if how != "SIGKILL":
        signal.signal(signal.Signals[how], signal.SIG_DFL)
    os.kill(os.getpid(), signal.Signals[how])
    time.sleep(60)


globals()[sys.argv[1]]()
