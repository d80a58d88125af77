"""The C library without its client."""

from adapters import run_c
from conftest import BUILD, GAP, VALGRIND, Reply, redirect


def test_the_static_c_library_answers_misuse_with_error_codes(work):
    work.export("shop.example")
    work.compile("tests/misuse.c", BUILD / "libmannerly_c.a")
    assert work.run(*VALGRIND, "./program", "policy.bin").stderr == b""


def test_a_program_may_bring_its_own_memory_clocks_and_storage(work, open_shop):
    shop = open_shop({"/a": redirect("/b"), "/c": Reply(403)})
    work.policy('schedule.every = "0s"')
    run_c("tests/own_io.c", work, shop.urls("/a", "/cart", "/c", "/d"))
    run_c("tests/own_io.c", work, shop.urls("/e"))
    assert shop.paths() == ["/robots.txt", "/a", "/b", "/c"] and min(shop.gaps()) >= GAP
