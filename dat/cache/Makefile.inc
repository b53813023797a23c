libdat2_la_SOURCES += \
	dat/cache/cache.cpp dat/cache/cache.hpp \
	dat/cache/entry.hpp \
	dat/cache/calls.cpp \
	dat/cache/eviction_queue.cpp dat/cache/eviction_queue.hpp \
	dat/cache/ledger.cpp dat/cache/ledger.hpp \
	dat/cache/range_index.cpp dat/cache/range_index.hpp
