"""The shim by real injection on GCC's Objective-C runtime, and its Mach-O builds by inspection."""

import itertools
import os
import shutil
import struct
import subprocess

import pytest
from support import BUILD, LINUX, TOOLS, need, need_program, objc_program, shell, write

CEILING = "LUME_METAL_APPLE_FAMILY_MAX"
# The top of each run of families, the threadgroup memory, and the working set in GiB.
UNLOCKED = """Inherits 1009 3003 65536 1
Child 1009 3003 65536 1
CallsSuper 1009 3003 5001 65536 1
Larger 1009 3003 131072 1
Incomplete 1005 3003 0 1
Bystander 1005 3003 32768 1
"""


@pytest.fixture(autouse=True)
def linux():
    need(LINUX, "GCC's Objective-C runtime")


@pytest.fixture(scope="session")
def devices(tmp_path_factory):
    return objc_program("devices", tmp_path_factory.mktemp("objc"))


def injected(*argv, shim=BUILD / "metalproof-shim.so", **settings):
    env = {"LD_PRELOAD": str(shim), "PATH": os.environ["PATH"], CEILING: "1009", **settings}
    return subprocess.run(
        argv, env={k: v for k, v in env.items() if v is not None}, capture_output=True, text=True, check=True
    )


@pytest.mark.parametrize("premessage", [(), ("premessage",)])
def test_every_order_of_classes_gives_the_same_answers(devices, premessage):
    for order in itertools.permutations("01234"):
        done = injected(devices, "".join(order) * 2, *premessage)
        assert done.stdout == UNLOCKED
        assert done.stderr.count("Enabled for devices (appleFamilyMax=1009 maxThreadgroupMemory=65536)") == 1
        assert "Incomplete has no maxThreadgroupMemoryLength" in done.stderr


def test_racing_threads(devices):
    assert {injected(devices, "race", "premessage").stdout for _ in range(100)} == {UNLOCKED}


def test_a_hooked_call_takes_no_lock_and_allocates_nothing(tmp_path):
    _, _, locks, allocations, at_set_up = injected(objc_program("calls", tmp_path), "1000").stdout.split()
    assert (locks, allocations) == ("0", "0") and int(at_set_up) > 0


def test_settings_only_ever_raise(devices):
    lowered = injected(devices, "0", **{CEILING: "1002"}, LUME_METAL_MAX_THREADGROUP_MEMORY="1")
    assert lowered.stdout.startswith("Inherits 1005 3003 32768 1\n")
    raised = injected(devices, "0", LUME_METAL_RECOMMENDED_WORKING_SET_SIZE=str(8 << 30))
    assert raised.stdout.startswith("Inherits 1009 3003 65536 8\n")


MALFORMED = [
    (CEILING, value)
    for value in (None, "0", "", "-1", "+1009", " 1009", "1009 ", "01009", "0x3f1", "1000", "1999", "5001", "9" * 30)
]
MALFORMED += [("LUME_METAL_MAX_THREADGROUP_MEMORY", value) for value in ("-1", "065536", "64k", "9999999")]
MALFORMED += [("LUME_METAL_RECOMMENDED_WORKING_SET_SIZE", "1e9"), ("METALPROOF_SHIM_NO_INHERIT", "yes")]


@pytest.mark.parametrize(("name", "value"), MALFORMED)
def test_a_bad_setting_stays_stock_and_says_why(name, value):
    done = injected(BUILD / "metalproof-probe", **{name: value})
    assert done.stdout.splitlines()[1:] == ["family=1009", "supports_family=false", "max_threadgroup_memory=32768"]
    assert f"Staying stock in metalproof-probe: {name}" in done.stderr and "Enabled" not in done.stderr


@pytest.mark.parametrize(
    ("source", "missing"),
    [
        ("int nothing;", "class _MTLDevice"),
        ("@interface _MTLDevice { void *isa; } @end @implementation _MTLDevice @end", "initGPUFamilySupport"),
    ],
)
def test_a_metal_without_the_private_class_stays_stock(tmp_path, source, missing):
    shell(
        "gcc",
        "-shared",
        "-fPIC",
        write(tmp_path / "metal.m", source),
        "-lobjc",
        "-o",
        tmp_path / "metalproof-device.so",
    )
    said = injected("true", shim=shutil.copy(BUILD / "metalproof-shim.so", tmp_path)).stderr
    assert "Loaded into true" in said and "Staying stock" in said and missing in said


def test_a_log_file_takes_every_line(devices, tmp_path):
    assert injected(devices, "0", METALPROOF_SHIM_LOG=str(tmp_path / "log")).stderr == ""
    assert "Enabled for devices" in (tmp_path / "log").read_text()
    unwritable = injected(devices, "0", METALPROOF_SHIM_LOG=str(tmp_path / "absent/log"))
    assert (unwritable.stderr, unwritable.stdout.split()[1]) == ("", "1009")


@pytest.mark.more
def test_the_library_is_universal_with_a_real_arm64e_slice():
    need((TOOLS / "ld64").exists(), "conda-forge's ld64")
    path = BUILD / "macos/metalproof-shim.dylib"
    library = path.read_bytes()
    slices = {entry[:2] for entry in struct.iter_unpack(">5I", library[8 : 8 + 20 * library[7]])}
    assert slices == {(0x0100000C, 0), (0x0100000C, 0x80000002), (0x01000007, 3)}
    code = shell(TOOLS / "ld64/bin/llvm-objdump", "--macho", "--arch=arm64e", "-d", path)
    assert "pacibsp" in code
    assert "blraaz" in code


def test_children_inherit_unless_told_not_to():
    assert "LD_PRELOAD" in injected("env").stdout
    assert "LD_PRELOAD" not in injected("env", METALPROOF_SHIM_NO_INHERIT="1").stdout


SHIM_IMPORTS = """class_addMethod class_getInstanceMethod class_getName method_getImplementation method_getName
method_getTypeEncoding method_setImplementation objc_getClass objc_msgSend object_getClass sel_registerName
fclose fopen$DARWIN_EXTSN snprintf fprintf getenv getprogname pthread_mutex_lock pthread_mutex_unlock strcmp strspn strtoull unsetenv vsnprintf"""


@pytest.mark.more
@pytest.mark.parametrize("name", ["metalproof-shim.dylib", "metalproof-probe", "metalproof"])
def test_the_cross_build_is_signed_arm64_mach_o(name):
    need(LINUX, "the cross-build")
    path = BUILD / "macos" / name
    headers = shell(need_program("llvm-objdump"), "--macho", "--arch=arm64", "--private-headers", path)
    assert "ARM64        ALL" in headers and "LC_CODE_SIGNATURE" in headers and "__interpose" not in headers
    assert ("Metal.framework/Versions/A/Metal" in headers) == (name != "metalproof")
    imports = {
        line.strip()[1:]
        for line in shell(need_program("llvm-nm"), "-u", "--arch=arm64", path).splitlines()
        if line.strip().startswith("_")
    }
    if name == "metalproof":
        assert "CC_SHA256_Update" in imports
    if name.endswith(".dylib"):
        assert {symbol for symbol in imports if not symbol.startswith("_")} <= set(SHIM_IMPORTS.split())
        assert "class_addMethod" in imports and b"metalproofRebuildTables" not in path.read_bytes()
