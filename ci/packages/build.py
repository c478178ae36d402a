#!/usr/bin/env python3
"""Wraps one shipmoor binary as a wheel and as npm packages, and prints their paths.

Nothing is compiled or run, so any machine can package any processor's binary. The same inputs
give the same bytes.
"""

import argparse
import base64
import gzip
import hashlib
import io
import json
import struct
import sys
import tarfile
import tomllib
import zipfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MANIFEST = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))
VERSION: str = MANIFEST["workspace"]["package"]["version"]
LICENSE: str = MANIFEST["workspace"]["package"]["license"]
SUMMARY: str = MANIFEST["package"]["description"]


@dataclass(frozen=True)
class Processor:
    wheel: str
    npm: str


# By the `e_machine` of an ELF header.
PROCESSORS = {62: Processor("x86_64", "x64"), 183: Processor("aarch64", "arm64")}
PT_INTERP = 3


@dataclass(frozen=True)
class File:
    path: str
    content: bytes
    mode: int = 0o644


def processor_of(binary: bytes) -> Processor:
    processor = PROCESSORS.get(int.from_bytes(binary[18:20], "little"))
    if not binary.startswith(b"\x7fELF\x02\x01") or processor is None:
        sys.exit("error: the binary is not a Linux program for x86-64 or 64-bit Arm")
    return processor


def is_static(binary: bytes) -> bool:
    (table,) = struct.unpack_from("<Q", binary, 32)
    entry_size, entries = struct.unpack_from("<HH", binary, 54)
    kinds = [struct.unpack_from("<I", binary, table + n * entry_size)[0] for n in range(entries)]
    return PT_INTERP not in kinds


def record_line(file: File) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(file.content).digest()).rstrip(b"=")
    return f"{file.path},sha256={digest.decode()},{len(file.content)}\n"


def write_wheel(folder: Path, binary: bytes, licenses: list[File], level: int) -> Path:
    processor = processor_of(binary).wheel
    # Only a static binary can promise to run on any distribution.
    systems = ["manylinux_2_17", "musllinux_1_1"] if is_static(binary) else ["linux"]
    platforms = [f"{system}_{processor}" for system in systems]
    name = f"shipmoor-{VERSION}"
    metadata = [
        "Metadata-Version: 2.4",
        "Name: shipmoor",
        f"Version: {VERSION}",
        f"Summary: {SUMMARY}",
        f"License-Expression: {LICENSE}",
        *(f"License-File: {file.path}" for file in licenses),
        "Description-Content-Type: text/markdown",
        "",
        (ROOT / "README.md").read_text(encoding="utf-8"),
    ]
    wheel = ["Wheel-Version: 1.0", "Generator: shipmoor", "Root-Is-Purelib: false"]
    wheel += [f"Tag: py3-none-{platform}" for platform in platforms]
    files = [
        File(f"{name}.data/scripts/shipmoor", binary, 0o755),
        *(File(f"{name}.dist-info/licenses/{file.path}", file.content) for file in licenses),
        File(f"{name}.dist-info/METADATA", "\n".join(metadata).encode()),
        File(f"{name}.dist-info/WHEEL", "\n".join([*wheel, ""]).encode()),
    ]
    record = f"{name}.dist-info/RECORD"
    files.append(File(record, ("".join(map(record_line, files)) + f"{record},,\n").encode()))

    path = folder / f"{name}-py3-none-{'.'.join(platforms)}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for file in files:
            entry = zipfile.ZipInfo(file.path)
            entry.external_attr = (0o100000 | file.mode) << 16
            archive.writestr(entry, file.content, zipfile.ZIP_DEFLATED, level)
    return path


def write_npm(folder: Path, name: str, fields: dict[str, object], files: list[File], level: int) -> Path:
    manifest = {"name": name, "version": VERSION, "description": SUMMARY, "license": LICENSE}
    text = json.dumps(manifest | fields, indent=2) + "\n"
    path = folder / f"{name}-{VERSION}.tgz"
    with (
        gzip.GzipFile(path, "wb", compresslevel=level, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as archive,
    ):
        for file in [File("package.json", text.encode()), *files]:
            entry = tarfile.TarInfo(f"package/{file.path}")
            entry.size = len(file.content)
            entry.mode = file.mode
            archive.addfile(entry, io.BytesIO(file.content))
    return path


def write_npm_binary(folder: Path, binary: bytes, licenses: list[File], level: int) -> Path:
    """The package for one processor. It has its own `bin`, so that it can be installed alone."""
    processor = processor_of(binary).npm
    fields: dict[str, object] = {
        "os": ["linux"],
        "cpu": [processor],
        "bin": {"shipmoor": "bin/shipmoor"},
        "preferUnplugged": True,
    }
    files = [File("bin/shipmoor", binary, 0o755), *licenses]
    return write_npm(folder, f"shipmoor-linux-{processor}", fields, files, level)


def write_npm_launcher(folder: Path, level: int) -> Path:
    """The package that users name. npm installs the one dependency that fits their machine."""
    fields: dict[str, object] = {
        "bin": {"shipmoor": "bin/shipmoor.js"},
        "optionalDependencies": {f"shipmoor-linux-{it.npm}": VERSION for it in PROCESSORS.values()},
    }
    files = [
        File("bin/shipmoor.js", Path(__file__).with_name("shipmoor.js").read_bytes(), 0o755),
        *(File(name, (ROOT / name).read_bytes()) for name in ["LICENSE", "README.md"]),
    ]
    return write_npm(folder, "shipmoor", fields, files, level)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path, help="where to write the packages")
    parser.add_argument("--notices", type=Path, help="the licences of the linked crates")
    parser.add_argument("--level", type=int, choices=range(10), default=6, help="of compression; 0 is none")
    arguments = parser.parse_args()

    binary = arguments.binary.read_bytes()
    licenses = [File("LICENSE", (ROOT / "LICENSE").read_bytes())]
    if arguments.notices:
        licenses.append(File("THIRD-PARTY", arguments.notices.read_bytes()))
    arguments.folder.mkdir(parents=True, exist_ok=True)
    print(write_wheel(arguments.folder, binary, licenses, arguments.level))
    print(write_npm_binary(arguments.folder, binary, licenses, arguments.level))
    print(write_npm_launcher(arguments.folder, arguments.level))


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"error: {error}")
