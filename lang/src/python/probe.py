def _shipmoor_start():  # type: ignore[no-untyped-def]
    import os

    # Tests patch these, so the real ones are taken now.
    environ, open_file, read, write, close = os.environ, os.open, os.read, os.write, os.close
    reading, appending = os.O_RDONLY, os.O_WRONLY | os.O_APPEND
    folder = environ.get("SHIPMOOR_TRACE", "/tmp/.shipmoor-trace")
    is_on = {}

    def record(test, site):  # type: ignore[no-untyped-def]
        try:
            file = open_file(folder + "/output", appending)
            write(file, f"{test}\t{site}\n".encode("utf-8", "replace"))
            close(file)
            # A fork of this process may make a later run, with other switches.
            file = open_file(folder + "/input", reading)
            switches = read(file, 1 << 20).split()
            close(file)
        except OSError:
            return False
        return b"%d" % site in switches

    def probe(site):  # type: ignore[no-untyped-def]
        key = (environ.get("SHIPMOOR_TEST", "\t"), site)
        if key not in is_on:
            is_on[key] = record(*key)  # type: ignore[no-untyped-call]
        return is_on[key]

    return probe


_shipmoor = _shipmoor_start()  # type: ignore[no-untyped-call]
_shipmoor(0)
