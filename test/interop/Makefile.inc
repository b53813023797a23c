EXTRA_DIST += test/interop/ends.sh test/interop/matrix test/interop/old-scripts test/interop/retries \
	test/interop/unpack-incumbent
