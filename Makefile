# Needs Rust, a C compiler and Python 3. Everything else is fetched into $(HCP_TOOLS_DIR).
export HCP_TOOLS_DIR ?= $(CURDIR)/.tools
export CHECKPOINT_DISABLE = 1

# Most acceptance tests wait more than they compute, so more of them run at once than there are cores.
export RUST_TEST_THREADS ?= 6

PYTHON ?= python3
FETCH = $(PYTHON) scripts/fetch_tools.py
TARGET = $(or $(CARGO_TARGET_DIR),target)

.PHONY: demo check test test-live upstream soak states sandbox install bench docs dist tools build release

# Creates a hosted cluster in a sandbox and destroys it. CLI=tofu uses OpenTofu.
demo: build
	$(FETCH) sandbox
	$(TARGET)/debug/demo $(CLI)

# The lints, and the tests that need no server.
check:
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	cargo test --workspace --lib --bins --test schema --test secrets

# Runs every test whose needs are met, each on one of the CLIs, and says which were skipped.
# TESTS=--both-clis runs each on both, as CI does, and so does TESTS=<part of a name>, which picks some tests.
test: build tools
	$(PYTHON) scripts/run_tests.py $(TESTS)

# Creates, scales and destroys one small cluster on your own hub, after asking. See docs/guides/live-test.md.
test-live: build
	$(FETCH) sandbox
	$(TARGET)/debug/test-live

# Downloads upstream's CRDs into .upstream/, where the tests find them.
upstream:
	$(PYTHON) scripts/fetch_upstream.py

# The fault tests in full, and the parsers' properties on many more cases. See docs/guides/fault-testing.md.
soak: build release tools
	PROPTEST_CASES=50000 PROPTEST_RNG_SEED=$(or $(HCP_SEED),1) cargo test --workspace --lib
	HCP_SOAK=1 HCP_PROVIDER=$(TARGET)/release/terraform-provider-hcp RUST_TEST_THREADS=2 cargo test --workspace --test acceptance -- \
		--include-ignored $(if $(STACK),faults::$(STACK)::,faults:: --skip faults::states::record)

# Records this version's state files, which every later one must open.
states: build tools
	cargo test --workspace --test acceptance -- --ignored faults::states::record

# Keeps a sandbox up until Ctrl-C. CLUSTER=openshift starts one that has OLM and no operators yet.
sandbox: build
	$(FETCH) sandbox
	$(TARGET)/debug/sandbox $(CLUSTER)

# Puts the provider in the local plugin mirror of both CLIs.
install: release
	$(TARGET)/release/terraform-provider-hcp install

# BENCH="--clusters 1,50,500 --latency-ms 50" passes options.
bench: release
	$(FETCH) sandbox kubernetes azurerm
	cargo build --release --workspace --bin bench --bin openshift-install-stand-in
	$(TARGET)/release/bench $(BENCH)

# Writes schemas/ and the reference pages in docs/.
docs:
	cargo build --workspace --bin xtask
	$(TARGET)/debug/xtask

# Packs this platform's release into dist/.
dist: release
	$(PYTHON) scripts/dist.py $(TARGET)/release/terraform-provider-hcp $$(rustc --print host-tuple)

tools:
	$(FETCH) sandbox kubernetes helm azurerm azurite

build:
	cargo build --workspace --bins

release:
	cargo build --release --workspace --bin terraform-provider-hcp
