# recsys is built by PGXS: "make && make install".  "make help" lists the
# targets for trying, testing and packaging it, which are in test/targets.mk.

EXTENSION = recsys
EXTVERSION = 1.1.0
MODULE_big = recsys
INSTALL_SCRIPT_FILE = recsys--$(EXTVERSION).sql
UPDATE_SCRIPT_FILE = recsys--1.0.0--$(EXTVERSION).sql
DATA_built = $(INSTALL_SCRIPT_FILE) $(UPDATE_SCRIPT_FILE)

PG_CONFIG ?= pg_config
BUILD = build/objects

# C23, with the GNU extensions that the server's headers and the kernels use.
STANDARD = -std=gnu23
LEAST_GCC = 16

# The kernels are compiled once for each instruction set, and the core picks
# one at run time.  So a binary runs on any CPU of its architecture.
ARCHITECTURE := $(shell uname -m)
KERNEL_SETS = portable $(if $(filter x86_64 amd64,$(ARCHITECTURE)),avx2 avx512)
KERNEL_CFLAGS_avx2 = -mavx2 -mfma -mpopcnt
KERNEL_CFLAGS_avx512 = -mavx512f -mavx512vl -mavx512bw -mavx512dq $(KERNEL_CFLAGS_avx2)
KERNEL_CFLAGS = -ffp-contract=fast -Wno-psabi

# Outside the kernels no product is fused with a sum, so that a list and predict agree to the last bit.
CORE_CFLAGS = -O3 -fno-math-errno -ffp-contract=off -fvisibility=hidden

KERNEL_SOURCES := $(sort $(wildcard src/core/kernels/*.c))
CORE_SOURCES := $(filter-out $(KERNEL_SOURCES),$(sort $(wildcard src/core/*.c src/core/*/*.c)))
SERVER_SOURCES := $(sort $(wildcard src/pg/*.c src/pg/*/*.c))
SQL_SOURCES := $(sort $(wildcard src/extension/*.sql))

CORE_OBJS = $(CORE_SOURCES:%.c=$(BUILD)/%.o) \
	$(foreach set,$(KERNEL_SETS),$(KERNEL_SOURCES:%.c=$(BUILD)/%.$(set).o))
CODE_OBJS = $(CORE_OBJS) $(SERVER_SOURCES:%.c=$(BUILD)/%.o)
OBJS = $(CODE_OBJS) $(BUILD)/build_number.o

# OpenBLAS is not linked: the core loads it at the first training.
CORE_LIBS = -pthread -ldl -lm
PG_CPPFLAGS = -Isrc
PG_CFLAGS = -pthread
SHLIB_LINK = $(CORE_LIBS) -Wl,--version-script=$(BUILD)/exports.map

REGRESS := $(sort $(basename $(notdir $(wildcard sql/*.sql))))
REGRESS_OPTS = --load-extension=recsys --encoding=UTF8 --no-locale
ISOLATION := $(sort $(basename $(notdir $(wildcard test/specs/*.spec))))
ISOLATION_OPTS = --inputdir=test --load-extension=recsys --encoding=UTF8 --no-locale
PROVE_TESTS = test/t/*.pl
PROVE_FLAGS = -I test/t/lib
NO_INSTALLCHECK = 1
EXTRA_CLEAN = build

# On the command line DATA names a folder of data sets; to PGXS it is files to
# install.
DATA_FOLDER := $(abspath $(DATA))
override DATA = $(wildcard src/extension/released/*.sql)
override with_llvm = no

# "make demo" and "make test" install PostgreSQL, so they must run without it.
PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs 2>/dev/null))
ifneq ($(PGXS),)
include $(PGXS)
else
all install installcheck clean:
	$(error PGXS is missing: install postgresql-server-dev-VERSION, or set PG_CONFIG)
endif

COMPILE = $(CC) $(STANDARD) $(CFLAGS) $(CPPFLAGS) -MMD -MP -c -o $@ $<

# Writes its argument to the target unless that holds it already, so that
# whatever depends on the target is rebuilt when the text changes.
record = @mkdir -p $(@D); echo '$(subst ',,$1)' | cmp -s - $@ || echo '$(subst ',,$1)' > $@

$(BUILD)/flags: FORCE
	@[ "$$($(CC) -dumpversion | cut -d. -f1)" -ge $(LEAST_GCC) ] || \
	  { echo "recsys needs GCC $(LEAST_GCC) or later, or clang 22: name one with CC=" >&2; exit 1; }
	$(call record,$(CC) $(STANDARD) $(CFLAGS) $(CPPFLAGS) $(CORE_CFLAGS) $(KERNEL_CFLAGS))

$(BUILD)/sources: FORCE
	$(call record,$(OBJS) $(SQL_SOURCES))

$(BUILD)/src/pg/%.o: src/pg/%.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(COMPILE)

$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(COMPILE) $(CORE_CFLAGS)

define kernel_rule
$(BUILD)/%.$1.o: %.c $(BUILD)/flags
	@mkdir -p $$(@D)
	$$(COMPILE) $$(CORE_CFLAGS) $$(KERNEL_CFLAGS) $$(KERNEL_CFLAGS_$1) -DKERNEL_SET=$1
endef
$(foreach set,$(KERNEL_SETS),$(eval $(call kernel_rule,$(set))))

# Cache files are named by this, so that each build maps only its own.
$(BUILD)/build_number.o: $(CODE_OBJS)
	echo "const unsigned recsys_build_number = $$(cat $^ | cksum | cut -d' ' -f1)U;" | \
	  $(CC) $(CFLAGS) -x c -c -o $@ -

# The server loads every module into one namespace, so only the entry points
# are exported.  They are found by their PG_FUNCTION_INFO_V1 records, because
# before version 16 that macro does not mark the function itself as visible.
$(BUILD)/exports.map: $(OBJS) $(BUILD)/sources
	{ echo '{ global: Pg_magic_func; _PG_init; recsys_worker_main;'; \
	  nm $(OBJS) | sed -n 's/.* T \(pg_finfo_\(.*\)\)/\1; \2;/p'; \
	  echo 'local: *; };'; } > $@

# Builds in several folders take turns at the one library.
build/linked: FORCE
	$(call record,$(BUILD))

$(shlib): $(BUILD)/exports.map build/linked

# Both scripts hold the same definitions, between parts of their own.
around = src/extension/$1/before.sql $(SQL_SOURCES) src/extension/$1/after.sql
$(INSTALL_SCRIPT_FILE): $(call around,install)
$(UPDATE_SCRIPT_FILE): $(call around,update)
$(DATA_built): $(BUILD)/sources
	cat $(filter %.sql,$^) > $@

# Each regression test stands alone, in a database of its own.
installcheck: $(if $(PGXS),installcheck-sql)
installcheck-sql:
	@for test in $(REGRESS); do $(pg_regress_installcheck) $(REGRESS_OPTS) $$test || exit; done
	@for test in $(ISOLATION); do $(pg_isolation_regress_installcheck) $(ISOLATION_OPTS) $$test || exit; done

prove_installcheck:
	$(prove_installcheck)

.PHONY: FORCE installcheck installcheck-sql prove_installcheck

-include $(OBJS:.o=.d)
include test/targets.mk
