"""
Usage: scenarios.py NAME [WRAPPER...]

Starts a stand-in program as a shell or a scheduler would, behind the wrapper if there is one, and prints as JSON what
could be seen of it. This is Python because Node can give a child neither a pipe nor a terminal.
"""
import fcntl, hashlib, json, os, pty, resource, signal, socket, struct, subprocess, sys, termios, time
from subprocess import DEVNULL, PIPE, STDOUT

STAND_IN = [*sys.argv[2:], sys.executable, os.path.join(os.path.dirname(__file__), "stand-in.py")]


def start(*words, before=(), **options):
    defaults = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, "start_new_session": True}
    return subprocess.Popen([*before, *STAND_IN, *words], **{**defaults, **options})


def programs_lines(output):
    return [line for line in output.decode("latin1").splitlines(True) if not line.startswith("faultline: ")]


def next_said(job):
    return json.loads(job.stdout.readline() or "null")


def description(*words, **options):
    job = start("describe", *words, **options)
    output, errors = job.communicate()
    return {**json.loads(output), "errors": programs_lines(errors or b""), "status": job.returncode}


def pipes():
    return description()


def log_file():
    with open("log.txt", "ab+") as log:
        log.truncate(0)
        seen = description(stdin=DEVNULL, stderr=log)
        log.seek(0)
        return {**seen, "errors": programs_lines(log.read())}


def unusual_start():
    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))

    variables = {b"PATH": os.environb[b"PATH"], b"odd.name": b"1", b"BYTES": b"\xff'\n", b"IFS": b":", b"EMPTY": b""}
    return description(b"\xfe", "", "it's $HOME", preexec_fn=prepare, env=variables)


def descriptors():
    read, write = os.pipe()
    os.dup2(os.open("lock", os.O_CREAT | os.O_WRONLY), 40)
    return description(pass_fds=[read, write, 40])["descriptors"]


def connection():
    ours, theirs = socket.socketpair()
    job = start("echo_on", str(theirs.fileno()), pass_fds=[theirs.fileno()])
    theirs.close()
    ours.send(b"ping")
    # This reads until the program closes its end, which it does while it still runs.
    answer = ours.makefile().read()
    job.communicate()
    return {"answer": answer, "status": job.returncode}


def on_terminal(*words):
    master, terminal = pty.openpty()
    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", 31, 97, 0, 0))
    job = start(*words, stdin=terminal, stderr=terminal, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
    os.close(terminal)
    return job, master


def shown_on(master):
    shown = b""
    try:
        while piece := os.read(master, 4096):
            shown += piece
    except OSError:
        pass  # Every process has closed the terminal.
    return shown


def terminal():
    job, master = on_terminal("describe")
    errors = programs_lines(shown_on(master))
    return {**next_said(job), "errors": errors, "status": job.wait()}


def assert_on_terminal():
    job, master = on_terminal("fail_assert")
    shown_on(master)
    return job.communicate()[0].decode()


def assert_in_pipe():
    return start("fail_assert").communicate()[0].decode()


def heard(job, send, signals):
    """A second copy of a signal would come before the next one, since each waits for the answer to the last."""
    said = [next_said(job)]
    for each in signals:
        send(each)
        said.append(next_said(job))
    job.send_signal(signal.SIGALRM)
    return {"said": said + [json.loads(line) for line in job.stdout], "status": job.wait()}


SENT = [signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1]


def signals_to_pid():
    job = start("listen")
    return heard(job, job.send_signal, SENT)


def signals_to_group():
    job = start("listen")
    return heard(job, lambda each: os.killpg(job.pid, each), SENT)


def control_c():
    job, master = on_terminal("listen")
    return heard(job, lambda _: os.write(master, b"\x03"), [signal.SIGINT])


def nohup():
    master, terminal = pty.openpty()
    job = start("wait", before=["nohup"], preexec_fn=lambda: fcntl.ioctl(terminal, termios.TIOCSCTTY, 0))
    next_said(job)
    os.close(master)
    os.killpg(job.pid, signal.SIGHUP)
    # A wrapper gets time to do harm. Less time could only hide a failure.
    time.sleep(0.3)
    output, _ = job.communicate(b"still here")
    return {"said": json.loads(output or "null"), "status": job.returncode}


def killed():
    job = start("wait")
    next_said(job)
    job.kill()
    # The output closes only when the program has gone too.
    return {"rest": job.stdout.read().decode(), "status": job.wait()}


def summary(job, output):
    lines = programs_lines(output)
    digest = hashlib.sha256("".join(lines).encode()).hexdigest()
    return {"lines": len(lines), "last": lines[-1], "digest": digest, "status": job.wait()}


def slow_reader():
    job = start("flood", "1")
    output = b""
    while piece := os.read(job.stderr.fileno(), 4096):
        output += piece
        time.sleep(0.015)
    return summary(job, output)


def one_pipe_for_both():
    job = start("flood", "2", stderr=STDOUT)
    return summary(job, job.stdout.read())


def full_disk():
    with open("/dev/full", "w") as full:
        job = start("complain", stderr=full)
    return {"said": next_said(job), "status": job.wait()}


def reader_gone():
    job = start("complain")
    job.stderr.close()
    return {"said": next_said(job), "status": job.wait()}


def grandchild():
    job = start("launch")
    status = job.wait()
    output, errors = job.communicate(b"late\n")
    return {"output": programs_lines(output), "errors": programs_lines(errors), "status": status}


def endings():
    ways = ["0", "1", "2", "77", "SIGINT", "SIGTERM", "SIGKILL", "SIGPIPE", "SIGUSR1"]
    return {how: start("end", how, stderr=DEVNULL).wait() for how in ways}


signal.alarm(100)
print(json.dumps(globals()[sys.argv[1]]()))
