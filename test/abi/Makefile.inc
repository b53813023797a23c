EXTRA_DIST += test/abi/check test/abi/facts.py test/abi/dat-1.2.facts
