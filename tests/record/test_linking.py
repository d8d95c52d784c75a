"""However a program is bound to an event library, it runs as it does alone."""

import shutil
import subprocess

from recording import CALLS_LIBEV, HERE, RecordingCase, events, program

LIBRARIES = {"libev": "libev.so.4", "libuv": "libuv.so.1", "libevent": "libevent_core-2.1.so.7"}
# Runs the scenario "repeat" of each plug-in that it is given, and unloads it if told to.
HOST = """
    #include <dlfcn.h>
    int main(int count, char **paths) {
        for (int i = 1; i < count; i++) {
            void *plugIn = dlopen(paths[i], FLAGS);
            ((int (*)(int, char **))dlsym(plugIn, "main"))(2, (char *[]){"", "repeat", 0});
            if (UNLOADS) dlclose(plugIn);
        }
    }"""


class Linking(RecordingCase):
    def host(self, flags="RTLD_NOW", unloads=0):
        return self.build("host", f"-DFLAGS={flags}", f"-DUNLOADS={unloads}", "-ldl", source=HOST)

    def plug_in(self, library, *flags, name="plug-in.so"):
        return self.build(name, "-shared", "-fPIC", HERE / f"on_{library}.c", *flags)

    def own_copy(self, library, letter):
        """A copy of the system's library under another name, as a Python wheel would bring."""
        name = LIBRARIES[library]
        path = subprocess.check_output(["cc", f"-print-file-name={name}"], text=True).strip()
        copy = self.folder / ("lib" + letter + name[4:])
        with open(path, "rb") as original:
            copy.write_bytes(original.read().replace(name.encode(), copy.name.encode()))
        return copy, f"-Wl,-rpath,{self.folder}"

    def test_a_library_that_is_absent_stays_absent(self):
        for name in ("uv_run", "uv_close", "ev_run", "ev_timer_start", "event_base_loop"):
            prober = self.build("prober", "-ldl", source=f"""
                #include <dlfcn.h>
                __attribute__((weak)) int {name}(void);
                int main(void) {{ return {name} || dlsym(RTLD_DEFAULT, "{name}"); }}""")
            self.record([prober], warning="no event loop was seen")

    def test_two_plug_ins_with_a_copy_each(self):
        for library in LIBRARIES:
            first, second = (self.plug_in(library, *self.own_copy(library, letter),
                                          name=f"{letter}.so") for letter in "AB")
            done = self.record([self.host(), first, second], warning="is a second copy")
            self.assertIn(str(self.folder / "libB"), done.stderr)
            self.assertEqual((done.stdout, self.firings()), ("3\n3\n", [3]))
            shutil.rmtree(self.out)

    def test_every_way_to_bind_is_recorded(self):
        for library, name in LIBRARIES.items():
            for flags, linking in (("RTLD_LAZY", "-Wl,-z,lazy"), ("RTLD_NOW", "-fno-plt"),
                                   ("RTLD_NOW|RTLD_DEEPBIND", "-Wl,-z,now,--hash-style=sysv")):
                self.record([self.host(flags), self.plug_in(library, linking, f"-l:{name}")])
                self.assertEqual(self.firings(), [3])
                shutil.rmtree(self.out)

    def test_a_call_through_dlsym_is_recorded(self):
        for library in ("libev", "libuv"):
            self.assertEqual(events(self.trace_of(library, "by-name")).count("create"), 2)

    def test_a_library_that_is_unloaded_and_loaded_again(self):
        for library, name in LIBRARIES.items():
            plug_in = self.plug_in(library, f"-l:{name}")
            done = self.record([self.host(unloads=1), plug_in, plug_in])
            self.assertEqual((done.stdout, self.firings()), ("3\n3\n", [3, 3]))
            shutil.rmtree(self.out)

    def test_a_library_that_is_built_into_a_plug_in(self):
        def module(*flags):
            return self.build("uvloop/loop.so", "-shared", "-fPIC", HERE / "stand_in_libev.c",
                              *flags, source=CALLS_LIBEV + "void PyInit_loop(void) {}")

        (self.folder / "uvloop").mkdir()
        self.record([self.host(), module()])
        self.assertEqual(self.firings(), [1])
        (self.folder / "exports").write_text("{ global: main; PyInit_loop; local: *; };")
        for hiding in ("-Bsymbolic-functions", f"--version-script={self.folder}/exports"):
            # The other process has a trace, which must not hide that this one has none.
            self.record(["sh", "-c", '"$0" "$1" && "$2" "$3"', self.host(), module("-Wl," + hiding),
                         *program("libev", "repeat")], warning="has that library built in")
