def _shipmoor_start():  # type: ignore[no-untyped-def]
    import os

    # Tests patch these, so the real ones are taken now.
    environ, open_file, write, close = os.environ, os.open, os.write, os.close
    appending = os.O_WRONLY | os.O_APPEND
    folder = environ.get("SHIPMOOR_TRACE", "/tmp/.shipmoor-trace")
    try:
        file = open_file(folder + "/input", os.O_RDONLY)
        switched_on = {int(word) for word in os.read(file, 1 << 20).split()}
        close(file)
    except OSError:
        switched_on = set()
    seen = set()

    def probe(site):  # type: ignore[no-untyped-def]
        test = environ.get("SHIPMOOR_TEST", "\t")
        if (test, site) not in seen:
            seen.add((test, site))
            try:
                file = open_file(folder + "/output", appending)
                write(file, f"{test}\t{site}\n".encode("utf-8", "replace"))
                close(file)
            except OSError:
                pass
        return site in switched_on

    return probe


_shipmoor = _shipmoor_start()  # type: ignore[no-untyped-call]
_shipmoor(0)
