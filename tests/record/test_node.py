"""Recording Node.js. The tests run on each program in $TESTED_NODES, by default on PATH's node."""

import contextlib
import itertools
import json
import os
import resource
import shutil
import socket
import subprocess

from recording import HERE, ROOT, RecordingCase, events, nanoseconds, operations, rows

PROGRAMS = HERE / "on_node.js"
HOUR = "3.6e+06ms"


def most_live_timers(trace):
    live = most = 0
    for event in events(trace):
        live += (event == "create") - (event in ("delete", "end"))
        most = max(most, live)
    return most


def ask(client, connection="keep-alive"):
    with contextlib.suppress(ConnectionError):
        client.sendall(f"GET / HTTP/1.1\r\nHost: test\r\nConnection: {connection}\r\n\r\n".encode())


def read_up_to(client, end):
    """Returns whether `end` came before the server hung up."""
    text = b""
    with contextlib.suppress(ConnectionError):
        while end not in text and (piece := client.recv(1000)):
            text += piece
    return end in text


class NodeTests:
    node = "node"

    def setUp(self):
        if not shutil.which(self.node):
            self.skipTest(f"{self.node} is not installed")
        super().setUp()

    def run_program(self, name, **options):
        return self.record([self.node, PROGRAMS, name], **options).stdout

    def test_each_way_to_arm_move_and_cancel(self):
        self.run_program("calls")
        self.assertEqual(self.firings(), [4])
        self.assertEqual(operations(self.traces()[0]), [
            f"create t1 {HOUR}", f"reset t1 {HOUR}", "delete t1",
            "create t1 2ms", "fire t1", "end t1",
            *2 * ["create t1 3ms", "fire t1", "end t1"],
            "create t1 7.2e+06ms", "delete t1",
            "create t1 4ms", "fire t1", "end t1",
            "create t1 1.08e+07ms", "delete t1"])

    def test_an_interval_counts_from_the_start_of_its_callback(self):
        done = self.record([self.node, PROGRAMS, "interval"])
        self.assertEqual(self.firings(), [5])
        self.assertNotIn("shortened", done.stderr)
        delays = [nanoseconds(delay) / 1e6 for _, _, delay, _ in rows(self.traces()[0]) if delay]
        self.assertEqual([delay <= 18 for delay in delays if delay < 1e6], [False] + 4 * [True])

    def test_a_tangle_of_timers_fires_as_often_as_its_callbacks_ran(self):
        fired = int(self.run_program("tangle"))
        self.assertGreater(fired, 100)
        self.assertEqual(self.firings(), [fired])

    def test_the_passes_are_those_that_libuv_counts(self):
        counted = json.loads(self.run_program("passes"))
        passes = events(self.traces()[0]).count("search")
        # Node 18 cannot tell. The others are asked before the pass that closes Node's own handles.
        self.assertAlmostEqual(passes, counted + 1 if counted else 102, delta=1 if counted else 50)

    def test_each_worker_and_child_has_a_trace(self):
        self.run_program("family")
        self.assertEqual(self.firings(), [0, 1, 2, 3, 4, 5])

    def test_the_connections_of_a_cluster_are_no_timers(self):
        self.run_program("cluster")
        self.assertIn([f"create t1 {HOUR}"], map(operations, self.traces()))

    def test_the_program_sees_no_change(self):
        unset = {name: value for name, value in os.environ.items() if name != "NODE_OPTIONS"}
        for env in (unset, {**unset, "NODE_OPTIONS": '--title="my own"'}):
            alone = subprocess.check_output([self.node, PROGRAMS, "surroundings"], env=env)
            self.assertEqual(self.run_program("surroundings", env=env), alone.decode())
        self.assertEqual(self.firings(), [1, 1])

    def test_nodes_own_test_runner(self):
        test = self.folder / "one.test.js"
        test.write_text("setTimeout(() => {}, 77); console.log(process.execArgv);")
        # The runner's own process has no inspector.
        done = self.record([self.node, "--test", test], warning="without a V8::Inspector")
        self.assertNotIn("timers.cjs", done.stdout)
        self.assertIn(["create t1 77ms", "fire t1", "end t1"], map(operations, self.traces()))

    def assert_refused(self, flags, cause, **options):
        command = [self.node, *flags, "-e", "setTimeout(console.log, 1, process.title)"]
        alone = subprocess.run(command, capture_output=True, text=True, **options)
        if alone.returncode:
            self.skipTest(f"{self.node} does not take {flags}")
        self.assertEqual(self.record(command, warning=cause, **options).stdout, alone.stdout)
        self.assertEqual(self.traces(), [])

    def test_the_permission_model_is_refused(self):
        help_text = subprocess.check_output([self.node, "--help"], text=True)
        flag = "--permission" if " --permission" in help_text else "--experimental-permission"
        for spelling in (flag, flag.replace("l-p", "l_p")):
            self.assert_refused([spelling], f"under {flag}")
            self.assert_refused([], f"under {flag}",
                                env=dict(os.environ, NODE_OPTIONS=f'--title=a "{spelling}"'))

    def test_options_in_a_config_file_still_apply(self):
        (self.folder / "node.config.json").write_text('{"nodeOptions": {"title": "mine"}}')
        for flag in ("--experimental-default-config-file", "--experimental-config-file=" +
                     "node.config.json"):
            self.assert_refused([flag], "config-file", cwd=self.folder)

    def test_an_env_file_that_is_a_pipe_is_left_for_node_to_read(self):
        if "--env-file" not in subprocess.check_output([self.node, "--help"], text=True):
            self.skipTest("it has no --env-file")
        done = self.record(["sh", "-c", 'echo A=b | "$0" --env-file=/dev/stdin -p process.env.A',
                            self.node], warning="is a pipe")
        self.assertEqual(done.stdout, "b\n")

    def test_a_child_of_a_node_that_runs_no_script(self):
        if "--run" not in subprocess.check_output([self.node, "--help"], text=True):
            self.skipTest("it has no --run")
        (self.folder / "env").write_text("NODE_OPTIONS=--title=mine\n")
        script = f"{shutil.which(self.node)} --env-file=env -p process.title"
        (self.folder / "package.json").write_text(json.dumps({"scripts": {"it": script}}))
        done = self.record([self.node, "--run", "it"], cwd=self.folder, warning="--env-file sets")
        self.assertEqual(done.stdout, "mine\n")

    def test_options_in_an_env_file_still_apply(self):
        (self.folder / "env").write_text("NODE_OPTIONS=--title=mine\n")
        self.assert_refused(["--env-file", "env"], "--env-file sets NODE_OPTIONS", cwd=self.folder)

    def test_the_programs_own_arguments_are_no_flags_of_nodes(self):
        self.record([self.node, PROGRAMS, "calls", "--permission"])
        self.assertEqual(self.firings(), [4])

    def copy_of_checkout(self, folder_name):
        checkout = self.folder / folder_name
        for name in ("bench/recorder", "lib", "build-record"):
            if (ROOT / name).exists():
                shutil.copytree(ROOT / name, checkout / name)
        for name in ("bench/record", "bench/packages.sh"):
            shutil.copy(ROOT / name, checkout / name)
        return checkout

    def test_a_checkout_inside_a_project_of_es_modules(self):
        (self.folder / "package.json").write_text('{"type": "module"}')
        self.run_program("calls", record=self.copy_of_checkout("aetimers") / "bench/record")
        self.assertEqual(self.firings(), [4])

    def test_a_worker_that_cannot_read_the_recorder_still_runs(self):
        if os.getuid() != 0:
            self.skipTest("only root can change its user")
        checkout = self.copy_of_checkout('a "private" one')  # NODE_OPTIONS must quote this.
        checkout.chmod(0o700)
        printed = self.run_program("workerOfNobody", record=checkout / "bench/record", cwd="/",
                                   env=dict(os.environ, UV_USE_IO_URING="0"),
                                   warning="a worker thread was not recorded")
        self.assertEqual(printed, "ran\n")

    def test_a_server_with_2000_connections(self):
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (limits[1], limits[1]))
        self.addCleanup(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        command = self.command_line([self.node, PROGRAMS, "server"])
        server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                  text=True)
        self.addCleanup(server.terminate)
        address = ("127.0.0.1", int(server.stdout.readline()))
        clients = [socket.create_connection(address, timeout=60) for _ in range(2000)]
        for client in clients:
            ask(client)
        # A third fall silent, a third ask once more, and a third ask the server to close. Whoever
        # is not told that it will close is hung up on by a time-out.
        for client, last_request in zip(clients, itertools.cycle([None, "keep-alive", "close"])):
            self.assertTrue(read_up_to(client, b"hello"))
            if last_request:
                ask(client, last_request)
        hang_ups = 0
        for client in clients:
            hang_ups += not read_up_to(client, b"Connection: close")
            client.close()

        self.assertNotIn("warning", server.communicate(timeout=60)[1])
        self.assertGreater(hang_ups, 1333)
        self.assertEqual(self.firings(), [hang_ups])
        # One more is the server's own, which looks for requests that are too slow.
        self.assertEqual(most_live_timers(self.traces()[0]), 2001)


for number, node in enumerate(os.environ.get("TESTED_NODES", "node").split(os.pathsep), 1):
    globals()[f"Node{number}"] = type(f"Node{number}", (NodeTests, RecordingCase), {"node": node})
