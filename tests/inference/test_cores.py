import threading

import pytest

from mortaudit.inference import cores


def test_results_keep_their_order_and_jobs_start_no_more_jobs():
    def row(number):
        inner = cores.each(lambda other: (number * other, threading.get_ident()), range(4))
        products, threads = zip(*inner, strict=True)
        return products, set(threads) == {threading.get_ident()}

    products, alone = zip(*cores.each(row, range(6)), strict=True)
    assert products == tuple((0, n, 2 * n, 3 * n) for n in range(6))
    assert all(alone[1:]) and cores.each(row, []) == []


def test_a_jobs_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        cores.each(lambda number: 1 / number, [2, 1, 0, 3])
