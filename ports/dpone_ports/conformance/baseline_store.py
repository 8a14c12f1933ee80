"""The contract of `BaselineStore`."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import compress

from dpone.domain.digest import digest
from dpone_ports.baseline_store import BaselineStore


class BaselineStoreContract:
    """Subclass this and provide a `store` fixture that starts empty."""

    def test_it_starts_empty_and_has_a_name(self, store: BaselineStore) -> None:
        assert store.read() is None
        assert store.name

    def test_only_the_first_creation_wins(self, store: BaselineStore) -> None:
        assert store.swap(b"one", expected=None)
        assert not store.swap(b"two", expected=None)
        assert store.read() == b"one"

    def test_a_swap_needs_the_current_digest(self, store: BaselineStore) -> None:
        assert not store.swap(b"two", expected=digest(b"one"))
        store.swap(b"one", expected=None)
        assert store.swap(b"two", expected=digest(b"one"))
        assert not store.swap(b"three", expected=digest(b"one"))
        assert store.read() == b"two"

    def test_every_byte_comes_back(self, store: BaselineStore) -> None:
        data = bytes(range(256)) * 4_096
        assert store.swap(data, expected=None)
        assert store.read() == data


class SharedBaselineStoreContract(BaselineStoreContract):
    """For a store that a plugin offers, which gets no lock. Provide the same `store` fixture."""

    def test_of_rival_swaps_only_one_succeeds(self, store: BaselineStore) -> None:
        offers, start = [b"rival %d" % n for n in range(4)], threading.Barrier(4)

        def swap(new: bytes, expected: str | None) -> bool:
            start.wait()
            return store.swap(new, expected=expected)

        with ThreadPoolExecutor(len(offers)) as pool:
            for turn in range(10):
                before, news = store.read(), [b"%s %d" % (offer, turn) for offer in offers]
                won = pool.map(swap, news, [digest(before) if before else None] * len(news))
                assert list(compress(news, list(won))) == [store.read()]
