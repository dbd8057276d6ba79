"""Prints the median seconds that allotropy takes to read a file, after once to warm up."""

import sys
import timeit
import warnings
from statistics import median

from allotropy.parser_factory import Vendor
from allotropy.to_allotrope import allotrope_from_file

warnings.simplefilter("ignore")
vendor, path = sys.argv[1:]
seconds = timeit.repeat(
    lambda: allotrope_from_file(path, Vendor[vendor], encoding="chardet"), number=1, repeat=6
)
print(median(seconds[1:]))
