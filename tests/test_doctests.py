import doctest
import importlib
import pkgutil

import pytest

import shotstats

MODULES = [module.name for module in pkgutil.walk_packages(shotstats.__path__, "shotstats.")]


@pytest.mark.parametrize("package", sorted({name.split(".")[1] for name in MODULES}))
def test_the_examples_in_docstrings_hold(package):
    for name in MODULES:
        if name.split(".")[1] == package:
            assert doctest.testmod(importlib.import_module(name)).failed == 0
