"""The C library by itself. Nothing is sent."""

from conftest import BUILD, VALGRIND


def test_the_static_c_library_answers_misuse_with_error_codes(work):
    work.export("shop.example")
    work.compile("tests/misuse.c", BUILD / "libmannerly_c.a")
    assert work.run(*VALGRIND, "./program", "policy.bin").stderr == b""
