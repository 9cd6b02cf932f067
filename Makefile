VENV := build/venv
PYTEST := $(VENV)/bin/pytest -c tests/pytest.ini --rootdir tests -q

.PHONY: all demo test test-quick unit soak fuzz sanitize bench deb walkthrough lint format clean

all: build/build.ninja
	ninja -C build

build/build.ninja:
	debian/install-build-deps nocheck
	meson setup build $(MESON_OPTIONS)

$(VENV)/installed: tests/requirements.txt
	debian/install-build-deps pkg.hivefeed.noservers
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install -q -r $<
	touch $@

demo: all
	rm -rf config/examples/out/orders
	build/hivefeed run config/examples/orders.yaml
	tail -v -n 20 config/examples/out/orders/*

unit: $(VENV)/installed all
	meson configure build -Dtests=true
	meson test -C build --print-errorlogs

test-quick: unit
	$(PYTEST) -n auto -m "not server and not soak" tests/e2e

test: test-quick
	debian/install-build-deps
	trap 'tests/servers/server stop all' EXIT; $(PYTEST) -m "server and not soak" tests/e2e

soak: $(VENV)/installed all
	debian/install-build-deps
	trap 'tests/servers/server stop all' EXIT; $(PYTEST) -m soak --timeout 0 tests/e2e

# For example: make fuzz FUZZ_SECONDS=1200
FUZZ_SECONDS := 5
fuzz: $(VENV)/installed
	tests/fuzz/run $(FUZZ_SECONDS)

# The tests, built with SANITIZE=address,undefined or SANITIZE=thread. MARKS= adds the servers'.
SANITIZE := address,undefined
MARKS := not server and
sanitize: $(VENV)/installed
	$(if $(MARKS),,debian/install-build-deps)
	trap 'tests/servers/server stop all' EXIT; \
		tests/sanitizers/run $(SANITIZE) -m "$(MARKS) not soak and not unsanitized" tests/e2e

# For example: make bench BENCH="feeds queries", or BENCH=all.
bench: $(VENV)/installed all
	debian/install-build-deps pkg.hivefeed.bench
	$(VENV)/bin/pip install -q -r tests/bench/requirements.txt
	trap 'tests/servers/server stop all' EXIT; $(VENV)/bin/python tests/bench/main.py $(BENCH)

deb:
	debian/install-build-deps nocheck
	mkdir -p build/deb
	debian/rules clean
	DEB_BUILD_OPTIONS="nocheck noautodbgsym parallel=$$(nproc)" DEB_BUILD_PROFILES=nocheck \
		DEB_DESTINATION=build/deb DEB_RULES_REQUIRES_ROOT=no debian/rules binary
	debian/rules clean

# The README and the service on a bare Debian. MIRROR= is by default the one that apt uses.
walkthrough:
	debian/install-build-deps nocheck,pkg.hivefeed.walkthrough
	tests/walkthrough/run $(MIRROR)

lint: $(VENV)/installed all
	tests/lint $(FILES)

format: $(VENV)/installed
	tests/lint --fix $(FILES)

clean:
	rm -rf build
