.PHONY: dist test test-arm test-cluster test-disks test-install test-languages test-page screenshot lint fuzz bench

# Some tests build plugins, so they run with the wasm32 target at hand. One needs an emulator.
test:
	scripts/with-wasm32 scripts/with-fake-gcs-server cargo test --workspace

# Needs Python and Node. To take new results for the right ones: make test-languages ARGS=--accept
test-languages:
	cargo build -p sigsift
	scripts/test-languages "$${CARGO_TARGET_DIR:-target}/debug/sigsift" $(ARGS)

# The NEON kernel, under qemu.
test-arm:
	scripts/test-arm

# Needs Linux, micromamba, Python and Java.
test-cluster:
	cargo build -p sigsift -p sigsift-corpus --bin sigsift --example bucket
	scripts/test-cluster "$${CARGO_TARGET_DIR:-target}"/debug/sigsift \
		"$${CARGO_TARGET_DIR:-target}"/debug/examples/bucket $(ARGS)

# Disks that are really full or read-only. Needs Linux with user namespaces, in which to mount them.
test-disks:
	unshare --map-root-user --mount cargo test -p sigsift --test cli disks:: -- --ignored

test-install:
	scripts/test-install

dist:
	cargo build --release --locked
	scripts/dist "$${CARGO_TARGET_DIR:-target}/release/sigsift" "$${CARGO_TARGET_DIR:-target}/dist"

# Needs Python, Node and Chromium.
test-page:
	scripts/page test

screenshot:
	scripts/page screenshot

lint:
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- -D warnings

# Ten minutes on every parser. For one minute on two: make fuzz ARGS='60 junit yaml'
fuzz:
	scripts/fuzz $(ARGS)

# For example: make bench ARGS='--logs ~/logs --patterns ~/sets --peers hyperscan'
bench:
	cargo build --release -p sigsift -p sigsift-benches
	cargo run --release -p sigsift-benches -- $(ARGS)
